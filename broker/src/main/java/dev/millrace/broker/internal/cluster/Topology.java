package dev.millrace.broker.internal.cluster;

import dev.millrace.broker.internal.bytes.HashSlot;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where the slots and replicas of a cluster are, as far as one node knows. It is immutable, may be
 * stale, and only says where to send a client.
 */
public final class Topology {
  private final long epoch;
  private final List<Shard> shards;
  private final @Nullable Shard[] owners = new Shard[HashSlot.COUNT];

  /**
   * One replica, which clients see as a node of a Redis Cluster.
   *
   * @param id 40 hex digits
   * @param port zero if it has none without TLS
   * @param tlsPort zero if it has none with TLS
   */
  public record Member(String id, String host, int port, int tlsPort, int busPort, boolean online) {
    /** The port for a client of this kind, or else the only one. */
    public int portFor(boolean tls) {
      return (tls && tlsPort != 0) || port == 0 ? tlsPort : port;
    }
  }

  /**
   * The replicas that hold the same slots.
   *
   * @param id 40 hex digits
   * @param master the leader, or while there is none, the one that led last
   * @param led whether the master is believed to lead now
   * @param term grows with each election
   */
  public record Shard(
      String id,
      List<SlotRange> slots,
      Member master,
      List<Member> followers,
      boolean led,
      long term) {
    /** The master first. */
    public List<Member> members() {
      return Stream.concat(Stream.of(master), followers.stream()).toList();
    }

    public int slotCount() {
      return slots.stream().mapToInt(SlotRange::size).sum();
    }
  }

  public Topology(long epoch, List<Shard> shards) {
    this.epoch = epoch;
    this.shards = List.copyOf(shards);
    for (Shard shard : shards) {
      shard.slots().forEach(range -> Arrays.fill(owners, range.first(), range.last() + 1, shard));
    }
  }

  /** Grows with each change that the cluster agrees on. */
  public long epoch() {
    return epoch;
  }

  public List<Shard> shards() {
    return shards;
  }

  public @Nullable Shard owner(int slot) {
    return owners[slot];
  }

  public @Nullable Shard shard(String id) {
    return shards.stream().filter(shard -> shard.id().equals(id)).findAny().orElse(null);
  }
}
