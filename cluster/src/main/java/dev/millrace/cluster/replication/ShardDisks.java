package dev.millrace.cluster.replication;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.cluster.disk.NodeDisk;
import dev.millrace.cluster.rpc.Peer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a replica whether its own disk, or those of its followers, are short of space. */
final class ShardDisks {
  private static final long TRIM_GAP_NANOS = SECONDS.toNanos(1);
  private static final String FOLLOWERS_SHORT =
      "The disks of this shard's other replicas are down to what is kept for consumers and a"
          + " snapshot. Work off or delete data, or give their nodes more disk space or a higher maxdisk.";

  private final NodeDisk disk;
  private volatile long followersLimitBytes = Long.MAX_VALUE;
  private volatile boolean followerIsShort;
  private long trimmedAtNanos = System.nanoTime();

  ShardDisks(NodeDisk disk) {
    this.disk = disk;
  }

  /** Any thread may call. */
  @Nullable String shortage() {
    String own = disk.reserve.shortage();
    return own == null && disk.reserve.loggedBytes() > followersLimitBytes ? FOLLOWERS_SHORT : own;
  }

  /** Any thread may call. */
  boolean isTight() {
    return followerIsShort || shortage() != null;
  }

  /** Any thread may call. */
  void limit(long bytes) {
    disk.limit(this, bytes);
  }

  /** One thread calls this often, with the group's members while it leads, and else with none. */
  void review(List<Peer> led, ReplicatedState engine) {
    List<String> nodeIds = led.stream().map(Peer::id).toList();
    followersLimitBytes = disk.limitAmong(nodeIds);
    followerIsShort = disk.isAnyShort(nodeIds);
    // Trimming an idle shard's finished jobs may free the space that another shard's producers
    // need.
    if (!led.isEmpty() && isTight() && System.nanoTime() - trimmedAtNanos > TRIM_GAP_NANOS) {
      trimmedAtNanos = System.nanoTime();
      engine.hold(engine::makeRoom);
    }
  }
}
