package dev.millrace.broker.internal.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Quarantine.KeySetAside;
import org.slf4j.LoggerFactory;

/**
 * Undoes and reports a step that has thrown something other than an error reply. Only the engine's
 * holder may call.
 */
public final class Failures {
  private static final int MAX_CAUSE_CHARS = 500;

  private final Keyspace keyspace;
  private final Recorder recorder;
  private final Journal journal;
  private final EngineStatus status;

  public Failures(Keyspace keyspace, Recorder recorder, Journal journal, EngineStatus status) {
    this.keyspace = keyspace;
    this.recorder = recorder;
    this.journal = journal;
    this.status = status;
  }

  /** The error line of a broker that has lost a vital thread. */
  public static String fatalError(Throwable cause) {
    return "ERR the broker has failed: " + describe(cause);
  }

  /** Logs a failure of a command, and returns its error line. */
  public static String report(String commandName, Throwable failure) {
    log(commandName, failure);
    return "ERR internal failure in '" + commandName + "': " + describe(failure);
  }

  /** Logs a failure, unless that was done when its key was set aside. */
  private static void log(String what, Throwable failure) {
    if (!(failure instanceof KeySetAside)) {
      LoggerFactory.getLogger(Failures.class).error("Unexpected failure in {}", what, failure);
    }
  }

  /** Undoes the running step as {@link #undoStep} does, and logs what has failed. */
  public void recover(String what, Throwable failure) {
    undoStep(failure);
    log(what, failure);
  }

  /** Returns to the stored state if the running step has changed it, and says whether it had. */
  public boolean undoStep(Throwable failure) {
    keyspace.settleAfterFailure();
    if (status.busyError() != null || !recorder.abandonStep()) {
      return false;
    }
    recorder.append();
    journal.reset(failure instanceof KeySetAside ? causeOf(failure) : failure);
    status.reviewJournal();
    return true;
  }

  private static String describe(Throwable failure) {
    String text = (failure instanceof KeySetAside ? causeOf(failure) : failure).toString();
    return Bytes.text(text.substring(0, Math.min(text.length(), MAX_CAUSE_CHARS)).getBytes(UTF_8));
  }

  private static Throwable causeOf(Throwable wrapper) {
    Throwable cause = wrapper.getCause();
    return cause == null ? wrapper : cause;
  }
}
