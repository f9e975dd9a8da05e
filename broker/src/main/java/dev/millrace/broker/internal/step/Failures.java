package dev.millrace.broker.internal.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.block.DamagedBlockException;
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

  private static final long DAMAGE_LOG_PAUSE_MILLIS = 60_000;

  private final Keyspace keyspace;
  private final Recorder recorder;
  private final Journal journal;
  private final EngineStatus status;
  private long damageQuietUntilMillis;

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
    return isDamage(failure)
        ? damageError(failure)
        : "ERR internal failure in '" + commandName + "': " + describe(failure);
  }

  /** Whether a failure only says that a block on disk cannot be read, which is no defect. */
  public static boolean isDamage(Throwable failure) {
    return unwrap(failure) instanceof DamagedBlockException;
  }

  /** The error line for such a failure. Clients may meet it very often, so few are logged. */
  public String reportDamage(Throwable failure) {
    keyspace.coldData().noteDamage();
    long nowMillis = keyspace.stepClock().nowMillis();
    if (nowMillis >= damageQuietUntilMillis) {
      damageQuietUntilMillis = nowMillis + DAMAGE_LOG_PAUSE_MILLIS;
      LoggerFactory.getLogger(Failures.class)
          .error("Stored data is damaged: {}", unwrap(failure).getMessage());
    }
    return damageError(failure);
  }

  private static String damageError(Throwable failure) {
    return "ERR stored data is damaged: " + asLine(String.valueOf(unwrap(failure).getMessage()));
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
    if (isDamage(failure)) {
      keyspace.coldData().noteDamage();
    }
    if (status.busyError() != null || !recorder.abandonStep()) {
      return false;
    }
    recorder.append();
    journal.reset(unwrap(failure));
    status.reviewJournal();
    return true;
  }

  private static String describe(Throwable failure) {
    return asLine(unwrap(failure).toString());
  }

  private static String asLine(String text) {
    return Bytes.text(text.substring(0, Math.min(text.length(), MAX_CAUSE_CHARS)).getBytes(UTF_8));
  }

  private static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof KeySetAside && cause != null ? cause : failure;
  }
}
