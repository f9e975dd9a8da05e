package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The commands between {@code MULTI} and {@code EXEC}. */
public final class Transaction implements Attachment {
  private static final int BYTES_PER_CALL = 64;
  private static final int BYTES_PER_ARGUMENT = 24;

  private final List<Call> calls = new ArrayList<>();
  private long heapBytes;
  private boolean writes;
  private boolean scripts;
  private boolean writingScripts;
  private boolean refused;
  private boolean undoable = true;

  private Transaction() {}

  /** Has a session queue its commands, until {@link Session#endTransaction}. */
  public static void begin(Session session) {
    session.attach(Kind.TRANSACTION, new Transaction());
  }

  /** The commands that a session has queued, or null outside a transaction. */
  public static @Nullable Transaction of(Session session) {
    return (Transaction) session.attachment(Kind.TRANSACTION);
  }

  public void queue(Call call) {
    // A refused transaction will never run, so it need not grow.
    if (!refused) {
      calls.add(call);
      heapBytes += BYTES_PER_CALL;
      writes |= call.spec().has(Flag.WRITE);
      scripts |= call.spec().group() == Group.SCRIPTING;
      writingScripts |= call.spec().has(Flag.RUNS_SCRIPT);
      undoable &= isUndoable(call.spec());
      for (byte[] argument : call.args()) {
        heapBytes += BYTES_PER_ARGUMENT + (long) argument.length;
      }
    }
  }

  public void refuse() {
    refused = true;
  }

  public boolean writes() {
    return writes;
  }

  public boolean mayWrite() {
    return writes || writingScripts;
  }

  /** Whether a trial could take back all that it does. */
  public boolean isUndoable() {
    return undoable;
  }

  public boolean mayRunScript() {
    return scripts;
  }

  /** Whether a command could not be queued, so that none may run. */
  public boolean isRefused() {
    return refused;
  }

  public List<Call> calls() {
    return Collections.unmodifiableList(calls);
  }

  /** What the queued arguments take; it counts against a connection's input limit. */
  @Override
  public long heapBytes() {
    return heapBytes;
  }

  private static boolean isUndoable(CommandSpec spec) {
    return spec.has(Flag.WRITE)
        || spec.has(Flag.UNDOABLE)
        || !(spec.has(Flag.ADMIN) || spec.has(Flag.STATEFUL));
  }
}
