package dev.millrace.broker.internal.stats;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.session.Session;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How often each command ran, failed, or was refused before it ran. */
public final class CommandStats {
  /** The codes are limited because a script can make up any number of them. */
  private static final int MAX_ERROR_CODES = 128;

  private static final Pattern ERROR_CODE = Pattern.compile("\\w{1,32}(?= )");

  private final Map<String, Long> errorsByCode = new TreeMap<>();
  private long errorCount;
  private final long[] calls = new long[CommandTable.CAPACITY];
  private final long[] failures = new long[CommandTable.CAPACITY];
  private final long[] rejections = new long[CommandTable.CAPACITY];
  private @Nullable CommandStats unreported;

  /** Where a session's commands are counted: here, unless they are to be left out. */
  public CommandStats of(Session session) {
    if (!session.is(Session.Mode.UNCOUNTED)) {
      return this;
    }
    if (unreported == null) {
      unreported = new CommandStats();
    }
    return unreported;
  }

  public void countCall(CommandSpec spec) {
    calls[spec.id()]++;
  }

  /** For a handler that writes its own error instead of throwing it. */
  public void countFailure(CommandSpec spec) {
    failures[spec.id()]++;
  }

  public void countRejection(CommandSpec spec) {
    rejections[spec.id()]++;
  }

  /** Counts a command that ran and failed, and its error. */
  public void countFailure(CommandSpec spec, String error) {
    countFailure(spec);
    countError(error);
  }

  /** For a command that was refused when it woke, or was undone, and so has never run. */
  public void uncountCall(CommandSpec spec) {
    calls[spec.id()] = Math.max(0, calls[spec.id()] - 1);
  }

  /** Counts an error reply under the code that its line starts with. */
  public void countError(String line) {
    errorCount++;
    Matcher start = ERROR_CODE.matcher(line);
    String code = start.lookingAt() ? start.group() : "ERR";
    if (errorsByCode.size() < MAX_ERROR_CODES || errorsByCode.containsKey(code)) {
      errorsByCode.merge(code, 1L, Long::sum);
    }
  }

  public long errorCount() {
    return errorCount;
  }

  public Map<String, Long> errorsByCode() {
    return Collections.unmodifiableMap(errorsByCode);
  }

  public long calls(CommandSpec spec) {
    return calls[spec.id()];
  }

  public long failures(CommandSpec spec) {
    return failures[spec.id()];
  }

  public long rejections(CommandSpec spec) {
    return rejections[spec.id()];
  }

  public long totalCalls() {
    return Arrays.stream(calls).sum();
  }

  public void reset() {
    Arrays.fill(calls, 0);
    Arrays.fill(failures, 0);
    Arrays.fill(rejections, 0);
    errorsByCode.clear();
    errorCount = 0;
  }
}
