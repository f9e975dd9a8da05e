package dev.millrace.cluster.move;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.cluster.Backlog;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.admin.ClusterStatus;
import dev.millrace.cluster.node.Replica;
import dev.millrace.server.TestServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Slots whose data is many times the {@code maxmemory} of either shard. */
class MovingBacklogTest {
  private static final long MB = 1 << 20;

  @Test
  void theChangesOfALongCopyWaitOnDisk(@TempDir Path directory) {
    DiskReserve reserve = new DiskReserve(new LocalDisk(), directory, 0);
    try (BlockFiles blocks = new BlockFiles(reserve, directory, new Vitals(), 64 * MB);
        SimulatedCluster cluster = new SimulatedCluster(1, blocks)) {
      Backlog backlog = new Backlog("{t}jobs");
      backlog.add(cluster.a.broker, 6 * MB);
      cluster.network =
          (request, delivery) -> {
            if (request.kind() == Request.Kind.RECORDS && request.sequence() <= 5) {
              backlog.add(cluster.a.broker, MB / 2);
              backlog.work(cluster.a.broker, MB / 4);
            }
            delivery.run();
          };
      cluster.want("t", cluster.b);
      cluster.settle();

      // With no limit to the memory, nothing else is written there.
      assertThat(blocks.fileBytes()).isGreaterThan(MB / 2);
      backlog.drain(cluster.b.broker);
    }
  }

  @Test
  void aRemovedShardsBacklogMovesToDiskOnEveryReplicaOfTheOther(@TempDir Path directory)
      throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 2, Map.of("maxmemory", "4mb"))) {
      Replica source = cluster.leaderOf("{a}jobs");
      Backlog backlog = new Backlog("{a}jobs");
      backlog.add(source.broker(), 8 * MB);
      IntStream.range(0, 40)
          .forEach(i -> source.broker().call("SET", "{a}" + i, (i + " ").repeat(30_000)));
      ClusterStatus.Shard before = cluster.admin.status().shards().get(source.shardNumber() - 1);
      assertThat(before.diskBytes()).isGreaterThan(8 * MB);

      cluster.admin.removeShard(source.shardNumber());
      cluster.awaitSettled();

      Broker target = cluster.leaderOf("{a}jobs").broker();
      for (Replica replica : cluster.replicasOf("{a}jobs")) {
        TestServer.await(() -> Backlog.diskBytes(replica.broker()) > 7 * MB);
        Backlog.assertOnDisk(replica.broker(), 7 * MB, 4 * MB);
      }
      IntStream.range(0, 40)
          .forEach(i -> assertThat(target.get("{a}" + i)).hasValue((i + " ").repeat(30_000)));
      backlog.drain(target);
      for (int node = 0; node < 3; node++) {
        Path gone = cluster.node(node).raft().directoryOf(source.myShardId());
        TestServer.await(() -> !gone.toFile().exists());
      }
    }
  }
}
