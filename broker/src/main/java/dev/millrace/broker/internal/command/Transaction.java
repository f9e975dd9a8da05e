package dev.millrace.broker.internal.command;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The commands between {@code MULTI} and {@code EXEC}. */
public final class Transaction {
  private static final int BYTES_PER_CALL = 64;
  private static final int BYTES_PER_ARGUMENT = 24;

  private final List<Call> calls = new ArrayList<>();
  private long heapBytes;
  private boolean writes;
  private boolean scripts;
  private boolean writingScripts;
  private boolean refused;
  private boolean undoable = true;

  void queue(Call call) {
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

  void refuse() {
    refused = true;
  }

  boolean writes() {
    return writes;
  }

  boolean mayWrite() {
    return writes || writingScripts;
  }

  /** Whether a {@link Trial} could take back all that it does. */
  boolean isUndoable() {
    return undoable;
  }

  boolean mayRunScript() {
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
  public long heapBytes() {
    return heapBytes;
  }

  private static boolean isUndoable(CommandSpec spec) {
    return spec.has(Flag.WRITE)
        || spec.has(Flag.UNDOABLE)
        || !(spec.has(Flag.ADMIN) || spec.has(Flag.STATEFUL));
  }
}
