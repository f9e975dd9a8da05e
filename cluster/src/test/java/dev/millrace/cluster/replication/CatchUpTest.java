package dev.millrace.cluster.replication;

import static dev.millrace.cluster.replication.TestShard.GROUP;
import static dev.millrace.cluster.replication.TestShard.await;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.replication.TestShard.Member;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.ratis.util.CodeInjectionForTesting;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CatchUpTest {
  @TempDir Path directory;

  @Test
  void laggingAndNewMembersCatchUpFromASnapshot() throws IOException {
    try (TestShard shard = new TestShard(directory, 3)) {
      Member leader = shard.leader();
      Member lagging = shard.followers().get(0);
      Member replaced = shard.followers().get(1);
      leader.broker.call("CONFIG", "SET", "auto-aof-rewrite-min-size", "9mb");
      leader.broker.call("RPUSH", "list", "first");
      lagging.caughtUp().stop();
      long missed = leader.journal.replicas().commitIndex() + 10;

      for (int i = 0; i < 20; i++) {
        leader.broker.call("SET", "filler", new byte[500_000]);
      }
      await(
          "the log is cut",
          () -> leader.journal.member().division().getRaftLog().getStartIndex() > missed);
      leader.broker.call("RPUSH", "list", "second");
      lagging.start(List.of());
      Member joining = shard.addNode();
      joining.start(List.of());
      leader.journal.member().setMembers(List.of(leader.peer(), lagging.peer(), joining.peer()));
      replaced.stop();
      replaced.node.delete(GROUP);
      leader.broker.call("RPUSH", "list", "third");

      assertThat(replaced.node.stores(GROUP)).isFalse();
      assertThat(lagging.caughtUp().number("LLEN", "list")).isEqualTo(3);
      assertThat(joining.caughtUp().number("LLEN", "list")).isEqualTo(3);
      leader.stop();
      assertThat(shard.leader().number("RPUSH", "list", "fourth")).isEqualTo(4);
    }
  }

  @Test
  void aFollowerThatIsHeldUpIsNotSentARequestForEachEntry() throws IOException {
    String afterEachRequest = "RaftServerImpl.appendEntries.logComplete";
    CompletableFuture<Boolean> released = new CompletableFuture<>();
    AtomicLong requests = new AtomicLong();
    try (TestShard shard = new TestShard(directory, 3)) {
      Member leader = shard.leader();
      Member slow = shard.followers().get(0).caughtUp();
      long startNanos = System.nanoTime();
      CodeInjectionForTesting.put(
          afterEachRequest,
          (receiver, sender, arguments) -> {
            if (receiver.toString().equals(slow.id)) {
              requests.incrementAndGet();
              released.join();
            }
            return false;
          });
      try {
        for (int i = 0; i < 150; i++) {
          leader.broker.call("INCR", "counter");
        }
      } finally {
        released.complete(true);
      }

      assertThat(slow.caughtUp().text("GET", "counter")).isEqualTo("150");
      long sent = requests.get();
      // A heartbeat is due at most every 150 ms, so a slow machine only loosens the bound.
      long heartbeats = NANOSECONDS.toMillis(System.nanoTime() - startNanos) / 100;
      assertThat(sent).isBetween(1L, 30 + heartbeats);
    } finally {
      CodeInjectionForTesting.remove(afterEachRequest);
    }
  }

  @Test
  void aRestartRecoversSnapshotAndLogButRefusesADamagedSnapshot() throws IOException {
    try (TestShard shard = new TestShard(directory, 1)) {
      Member only = shard.leader();
      only.broker.call("RPUSH", "list", "in the snapshot");
      only.broker.call("SAVE");
      only.broker.call("RPUSH", "list", "in the log");

      only.stop();
      only.start(List.of());
      assertThat(shard.leader().number("LLEN", "list")).isEqualTo(2);

      only.stop();
      Path snapshot;
      try (Stream<Path> files = Files.walk(only.home)) {
        snapshot =
            files.filter(file -> file.toString().matches(".*snapshot\\.\\d+_\\d+")).findAny().get();
      }
      byte[] bytes = Files.readAllBytes(snapshot);
      bytes[bytes.length - 6] ^= 1;
      Files.write(snapshot, bytes);
      assertThatThrownBy(() -> only.start(List.of()))
          .isInstanceOf(JournalException.class)
          .hasMessageContaining(snapshot + " is damaged");
    }
  }
}
