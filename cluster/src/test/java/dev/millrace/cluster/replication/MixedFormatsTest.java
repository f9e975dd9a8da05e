package dev.millrace.cluster.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.cluster.replication.TestShard.Member;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A shard in the middle of an upgrade. A node that claims the first format stands for an old one.
 */
class MixedFormatsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @TempDir Path directory;

  @Test
  void anUpgradedMemberFollowsAndCountsButDeclinesTheLead() throws IOException {
    try (TestShard shard = start(2)) {
      Member old = shard.members.get(0);
      Member upgraded = shard.members.get(2);
      assertThat(shard.leader()).isSameAs(old);
      shard.members.get(1).stop();
      old.broker.call("SET", "key", "value");
      assertThat(upgraded.caughtUp().text("GET", "key")).isEqualTo("value");

      long term = upgraded.journal.member().term();
      assertThatThrownBy(
              () -> old.journal.member().transferLeadership(upgraded.id, Duration.ofSeconds(1)))
          .isInstanceOf(IOException.class);
      assertThat(upgraded.journal.member().term()).isEqualTo(term);
      assertThat(upgraded.journal.member().division().getInfo().isFollower()).isTrue();
    }
  }

  @Test
  void anOlderNodeIsSentNoDataButIsStillCalled() throws IOException {
    try (TestShard shard = start(1)) {
      Member old = shard.members.get(0);
      old.cutOff(true);
      Member leader = shard.leader();
      leader.broker.call("SET", "key", "value");
      leader.broker.call("SAVE");
      old.cutOff(false);
      leader.broker.call("SET", "key", "later");

      old.node.handle("echo", CompletableFuture::completedFuture);
      String address = old.peer().address();
      assertThat(leader.node.calls().call(address, "echo", new byte[1], TIMEOUT).join()).hasSize(1);
      assertThatThrownBy(
              () -> leader.node.dataCalls().call(address, "echo", new byte[1], TIMEOUT).join())
          .hasMessageContaining("it runs an older Millrace, of storage format 1; upgrade it");
      assertThatThrownBy(
              () -> leader.journal.member().transferLeadership(old.id, Duration.ofSeconds(1)))
          .isInstanceOf(IOException.class);
      assertThat(old.journal.member().division().getRaftLog().getLastEntryTermIndex()).isNull();
      assertThat(old.journal.status().snapshotBytes()).isZero();
    }
  }

  /** The first members are the older ones. */
  private TestShard start(int older) throws IOException {
    return new TestShard(
        directory,
        3,
        index -> new LocalDisk(),
        index -> index < older ? StorageFormat.FIRST : StorageFormat.CURRENT);
  }
}
