package dev.millrace.client.internal.support;

import dev.millrace.client.transport.MillraceException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileLockInterruptionException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Inspects and logs the exceptions that users' code throws. An exception's own methods, such as
 * {@code getMessage}, are users' code too, so they may throw in turn.
 */
public final class Failures {
  /** Causes can form a cycle. */
  private static final int MAX_TRACE_CHARS = 10_000;

  private static final int MAX_CAUSES = 64;

  /**
   * Matches the refusals of a full Millrace, which adds a sentence to Redis's words. A handler that
   * fails on some other, full Redis must use up its attempts, or it would run without end.
   */
  private static final Pattern REFUSAL =
      Pattern.compile(
          "(OOM command not allowed when used memory > 'maxmemory'"
              + "|MISCONF Errors writing to the AOF file: No space left on device)\\. \\p{Upper}");

  /** It begins the error of a command that even an empty broker would refuse. */
  private static final String TOO_LARGE = "OOM the Java heap has room for";

  /** Matches a queue's refusal, but not that of a batch which would not fit an empty queue. */
  private static final Pattern FULL_QUEUE =
      Pattern.compile("FULL the queue '.*' has no room: ", Pattern.DOTALL);

  private Failures() {}

  /** The message of the first exception of this type, however deeply it is wrapped. */
  public static Optional<String> messageOf(Class<? extends Throwable> type, Throwable failure) {
    return causes(failure).stream()
        .filter(type::isInstance)
        .findFirst()
        .map(cause -> text(cause, cause::getMessage));
  }

  /** The cause, from this client or any other, which says that a broker has no room for now. */
  public static Optional<Throwable> refusalByFullBroker(Throwable failure) {
    return causes(failure).stream().filter(Failures::isRefusal).findFirst();
  }

  /** As {@link #refusalByFullBroker}, for a queue that has reached its {@code max-waiting}. */
  public static Optional<Throwable> refusalByFullQueue(Throwable failure) {
    return causes(failure).stream()
        .filter(cause -> FULL_QUEUE.matcher(text(cause, cause::getMessage)).lookingAt())
        .findFirst();
  }

  private static boolean isRefusal(Throwable cause) {
    String message = text(cause, cause::getMessage);
    return cause instanceof MillraceException own
        ? own.isBrokerFull() && !message.startsWith(TOO_LARGE)
        : REFUSAL.matcher(message).lookingAt();
  }

  public static boolean isInterruption(Throwable failure) {
    return causes(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof InterruptedException
                    || cause instanceof ClosedByInterruptException
                    || cause instanceof FileLockInterruptionException
                    // Its subclasses are timeouts.
                    || cause.getClass() == InterruptedIOException.class);
  }

  public static String describe(Throwable failure) {
    return text(failure, failure::toString);
  }

  /**
   * The failure and its causes, each with the top of its stack. A deep stack is cut for each of
   * them, so that the root cause fits what a broker stores.
   */
  public static String traceOf(Throwable failure) {
    List<Throwable> causes = causes(failure);
    List<String> parts = new ArrayList<>();
    int charsEach = MAX_TRACE_CHARS / Math.max(1, causes.size());
    for (Throwable cause : causes) {
      String title = (parts.isEmpty() ? "" : "Caused by: ") + describe(cause);
      StringBuilder part =
          new StringBuilder(title.substring(0, Math.min(title.length(), charsEach / 2)));
      String stack =
          text(
              cause,
              () ->
                  Arrays.stream(cause.getStackTrace())
                      .map(frame -> "\n\tat " + frame)
                      .collect(Collectors.joining()));
      int room = charsEach - part.length();
      parts.add(
          part.append(
                  stack.length() <= room
                      ? stack
                      : stack.substring(0, stack.lastIndexOf('\n', room) + 1) + "\t...")
              .toString());
    }
    return String.join("\n", parts);
  }

  public static void warn(Logger log, String message, Throwable failure) {
    try {
      log.warn(message, failure);
    } catch (Throwable unprintable) {
      log.warn("{}: {}", message, failure.getClass().getName());
    }
  }

  private static String text(Throwable failure, Supplier<@Nullable String> source) {
    try {
      return Objects.requireNonNullElse(source.get(), failure.getClass().getName());
    } catch (Throwable unprintable) {
      return failure.getClass().getName();
    }
  }

  private static List<Throwable> causes(Throwable failure) {
    List<Throwable> causes = new ArrayList<>();
    try {
      for (Throwable e = failure; e != null && causes.size() < MAX_CAUSES; e = e.getCause()) {
        causes.add(e);
      }
    } catch (Throwable ignored) {
      // The causes that could be read will do.
    }
    return causes;
  }
}
