package dev.millrace.broker.internal.step;

import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.thread.Vitals;
import org.jspecify.annotations.Nullable;

/**
 * What keeps the engine from serving commands, if anything does. Only the engine's holder may call,
 * unless a method says otherwise.
 */
public final class EngineStatus {
  private final Journal journal;
  private final @Nullable Replication replication;
  private final Keyspace keyspace;
  private final Vitals vitals;
  private @Nullable String writeRefusal;
  private @Nullable String busyError;
  private boolean paused;
  private volatile boolean closed;

  public EngineStatus(Journal journal, Keyspace keyspace, Vitals vitals) {
    this.journal = journal;
    this.keyspace = keyspace;
    this.vitals = vitals;
    replication = journal.replication();
  }

  /** Asks the journal whether it takes writes, and makes the keyspace read-only if none may run. */
  public void reviewJournal() {
    String cause = journal.writeRefusal();
    writeRefusal =
        cause == null || replication != null ? cause : "MISCONF Writes are refused: " + cause;
    keyspace.readOnly(cause != null || closed || paused);
  }

  /** The error that a write would get now, or null if the journal takes it. */
  public @Nullable String writeRefusal() {
    return writeRefusal;
  }

  /** The error that commands get because a slow script is yielding, or null if none is. */
  public @Nullable String busyError() {
    return busyError;
  }

  public void setBusyError(@Nullable String error) {
    busyError = error;
  }

  /** Whether {@code CLIENT PAUSE} is in force. */
  public boolean isPaused() {
    return paused;
  }

  public void setPaused(boolean paused) {
    this.paused = paused;
  }

  /** Whether neither the journal, a slow script nor a pause holds writes back. */
  public boolean allowsWrites() {
    return writeRefusal == null && busyError == null && !paused;
  }

  /** Whether the broker is a replica in a cluster, whichever its role. */
  public boolean isReplica() {
    return replication != null;
  }

  /** Whether the broker is a replica that does not lead its shard. */
  public boolean isFollower() {
    return replication != null && !replication.leads();
  }

  /** Any thread may call. */
  public boolean isClosed() {
    return closed;
  }

  /** The error that commands get once it is closed, which names any failure that closed it. */
  public String closedError() {
    Throwable cause = vitals.cause();
    return cause == null ? "ERR the broker is closed" : Failures.fatalError(cause);
  }

  /** Refuses every command from now on. Any thread may call. */
  public void markClosed() {
    closed = true;
  }
}
