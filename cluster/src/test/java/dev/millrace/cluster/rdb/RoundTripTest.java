package dev.millrace.cluster.rdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.rdb.ClusterImport.Existing;
import dev.millrace.cluster.rdb.ClusterImport.Options;
import dev.millrace.cluster.transfer.BackupCalls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RoundTripTest {
  private static final Options PLAIN = new Options(Existing.REFUSE, null, false);

  @TempDir Path directory;

  @Test
  void everythingComesThroughTwoClustersAndBackWhileSlotsMove() throws IOException {
    Path file = SampleData.save(directory.resolve("first"), SampleData::fill);
    Map<String, String> expected = viewOf(file);
    assertThat(expected.get("jobs"))
        .contains("completed", "failed", "active", "cancelled", "waiting", "delayed", "daily");
    Path backup = Files.createDirectory(directory.resolve("backups")).resolve("dump.rdb");

    try (TestCluster cluster =
        new TestCluster(Files.createDirectory(directory.resolve("a")), 2, Map.of())) {
      assertThat(importInto(cluster, file).keys()).isEqualTo(expected.size() - 1);
      assertThat(SampleData.view(SampleData.leaders(cluster))).isEqualTo(expected);

      cluster.admin.addShard();
      CompletableFuture<?> moved = CompletableFuture.runAsync(() -> awaitSettled(cluster));
      do {
        assertThat(backUp(cluster, backup).keys()).isEqualTo(expected.size() - 1);
        assertThat(viewOf(backup)).isEqualTo(expected);
      } while (!moved.isDone());
      moved.join();
      assertThat(backup.getParent().toFile().list()).containsExactly("dump.rdb");
    }

    try (TestCluster cluster =
        new TestCluster(Files.createDirectory(directory.resolve("b")), 1, Map.of())) {
      importInto(cluster, backup);
      Broker leader = cluster.leaderOf("jobs").broker();
      assertThat(SampleData.view(List.of(leader))).isEqualTo(expected);

      Reply child = leader.call("JOB.TAKE", "{f}down").asList().get(0);
      leader.call(
          "JOB.DONE", "{f}down", child.asList().get(0).asBytes(), SampleData.tokenOf(child));
      assertThat(leader.call("JOB.TAKE", "{f}up").asList()).hasSize(1);
      assertThat(leader.call("FCALL", "answer", 0).asLong()).isEqualTo(42);
    }
  }

  @Test
  void aSingleBrokerDeliversTheJobsThatWereOnTheirWayBetweenShards() {
    String outbox = "__outbox__:{3}:abandoned";
    SampleData.save(
        directory,
        broker -> {
          for (int i = 1; i <= 3; i++) {
            broker.call("JOB.ADD", outbox, "cart " + i, "ID", "ab:" + i, "NAME", "cart:" + i);
          }
          broker.call("JOB.TAKE", outbox);
          broker.call("JOB.ADD", "abandoned", "cart 1", "ID", "ab:1", "NAME", "cart:1");
        });

    try (Broker broker = SampleData.single(directory)) {
      assertThat(broker.call("EXISTS", outbox).asLong()).isZero();
      assertThat(broker.call("JOB.TAKE", "abandoned", "COUNT", 9).asList())
          .map(job -> job.asList().get(2).asString() + "=" + job.asList().get(3).asString())
          .containsExactly("cart:1=cart 1", "cart:2=cart 2", "cart:3=cart 3");
    }
  }

  @Test
  void imagesThatLackASlotOrShareOneAreRefused() {
    assertThatThrownBy(
            () -> BackupImages.requireEachSlotOnce(List.of(image(0, 9), image(10, 16_384))))
        .isInstanceOf(IOException.class);
    assertThatThrownBy(
            () -> BackupImages.requireEachSlotOnce(List.of(image(0, 11), image(10, 16_383))))
        .isInstanceOf(IOException.class);
  }

  private static BackupCalls.Image image(int from, int to) {
    BitSet slots = new BitSet();
    slots.set(from, to);
    return new BackupCalls.Image(slots.toByteArray(), Map.of());
  }

  private static Map<String, String> viewOf(Path file) {
    try (Broker broker = SampleData.single(file.getParent())) {
      return SampleData.view(List.of(broker));
    }
  }

  private static Summary importInto(TestCluster cluster, Path file) throws IOException {
    return new ClusterImport(cluster.admin.connection(), line -> {}).run(file, PLAIN);
  }

  private static Summary backUp(TestCluster cluster, Path file) throws IOException {
    return new ClusterBackup(cluster.admin.connection(), line -> {}).run(file);
  }

  private static void awaitSettled(TestCluster cluster) {
    try {
      cluster.awaitSettled();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
