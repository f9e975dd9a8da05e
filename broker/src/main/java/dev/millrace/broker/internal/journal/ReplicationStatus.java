package dev.millrace.broker.internal.journal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The replicas as one of them sees them at one moment.
 *
 * @param leader null if none is known, or if this replica is the leader
 * @param followers those that answer this replica; empty unless it leads
 */
public record ReplicationStatus(
    long term,
    long commitIndex,
    long appliedIndex,
    @Nullable Replica leader,
    List<Replica> followers) {
  /**
   * Another replica.
   *
   * @param port where it serves clients, or zero if that is not yet known
   * @param commitIndex as it last reported
   */
  public record Replica(String host, int port, long commitIndex, long silentMillis) {}
}
