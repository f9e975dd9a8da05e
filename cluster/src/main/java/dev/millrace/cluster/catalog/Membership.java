package dev.millrace.cluster.catalog;

import org.jspecify.annotations.Nullable;

/**
 * One node's membership of a Raft group, as the catalog lists it.
 *
 * @param id what clients know the replica by
 * @param founder whether the group began with it, so that it need not wait to be added
 * @param ports null until the node has started the replica; the catalog's own group has none
 */
public record Membership(
    String id, String node, boolean founder, Phase phase, @Nullable Ports ports) {
  /** How a membership stands to the group's Raft configuration. */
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

  static Membership on(String node, Phase phase) {
    return new Membership(Catalog.newId(), node, phase == Phase.VOTING, phase, null);
  }

  public Membership withPorts(Ports ports) {
    return new Membership(id, node, founder, phase, ports);
  }

  Membership in(Phase phase) {
    return new Membership(id, node, founder, phase, ports);
  }
}
