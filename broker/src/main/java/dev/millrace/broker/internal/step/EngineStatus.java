package dev.millrace.broker.internal.step;

import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.thread.Vitals;
import java.util.function.Supplier;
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
  private @Nullable Supplier<PrimaryLinkStatus> primaryLink;
  private boolean applyingForPrimary;
  private boolean loading;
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
    if (primaryLink != null && !applyingForPrimary) {
      writeRefusal = "READONLY You can't write against a read only replica.";
    }
    keyspace.readOnly(writeRefusal != null || closed || paused);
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

  /** Whether another server decides its writes, be that a cluster's leader or a primary. */
  public boolean isReadOnlyReplica() {
    return isFollower() || followsPrimary();
  }

  /** Whether it follows a Redis or Valkey primary, which alone may then change the data. */
  public boolean followsPrimary() {
    return primaryLink != null;
  }

  /** Null unless it {@link #followsPrimary}. */
  public @Nullable PrimaryLinkStatus primaryLink() {
    return primaryLink == null ? null : primaryLink.get();
  }

  /** Begins to follow the primary of this link, or with null ceases to. */
  public void followPrimary(@Nullable Supplier<PrimaryLinkStatus> link) {
    primaryLink = link;
    reviewJournal();
  }

  /** While this is set, the primary's commands run: they may write, and nothing expires. */
  public void setApplyingForPrimary(boolean applying) {
    applyingForPrimary = applying;
    keyspace.stepClock().suspendDeadlines(applying);
    reviewJournal();
  }

  public boolean isApplyingForPrimary() {
    return applyingForPrimary;
  }

  /** Whether a copy of a primary's data is incomplete, so that no command may use it. */
  public boolean isLoading() {
    return loading;
  }

  public void setLoading(boolean loading) {
    this.loading = loading;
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
