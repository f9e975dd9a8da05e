package dev.millrace.server.cluster.catalog;

import org.jspecify.annotations.Nullable;

/**
 * A node's place in a Raft group.
 *
 * @param id what clients know the replica by
 * @param ports null until the node has started the replica; the catalog's own group has none
 */
public record Seat(String id, String node, Phase phase, @Nullable Ports ports) {
  /** How a seat stands to the group's Raft configuration. */
  public enum Phase {
    /** Its node runs it, and the leader is to add it. */
    JOINING,
    VOTING,
    /** The leader is to remove it, and only then its node drops it. */
    LEAVING
  }

  /** Where a replica serves clients. Either may be zero, for none. */
  public record Ports(int plain, int tls) {
    public int first() {
      return plain == 0 ? tls : plain;
    }
  }

  static Seat on(String node, Phase phase) {
    return new Seat(Catalog.newId(), node, phase, null);
  }

  public Seat withPorts(Ports ports) {
    return new Seat(id, node, phase, ports);
  }

  Seat in(Phase phase) {
    return new Seat(id, node, phase, ports);
  }
}
