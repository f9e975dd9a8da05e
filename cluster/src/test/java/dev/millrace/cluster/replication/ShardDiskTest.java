package dev.millrace.cluster.replication;

import static dev.millrace.cluster.replication.TestShard.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.cluster.replication.TestShard.Member;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shard whose disks fill refuses producers, and leaves consumers what they need. */
class ShardDiskTest {
  private static final long MB = 1 << 20;
  private static final byte[] PAYLOAD = new byte[100_000];

  private final List<MeasuredDisk> disks =
      Stream.generate(() -> new MeasuredDisk(40 * MB)).limit(3).toList();
  @TempDir Path directory;

  @Test
  void aBacklogThatFilledTheDisksDrainsAfterARestartAndProducersReturn() throws IOException {
    try (TestShard shard = start()) {
      int added = 0;
      while (add(shard.leader())) {
        added++;
      }
      assertThat(added * (long) PAYLOAD.length).isBetween(6 * MB, 20 * MB);
      shard.members.forEach(member -> member.broker.call("SAVE"));

      shard.members.forEach(Member::stop);
      shard.members.forEach(member -> member.start(List.of()));
      Member leader = shard.leader();
      for (int i = 0; i < added; i++) {
        completeOne(leader);
      }
      await("producers return", () -> add(leader));
      assertThat(disks).allSatisfy(disk -> assertThat(disk.leastFreeBytes).hasPositiveValue());
    }
  }

  @Test
  void producersAreRefusedOnlyWhileNoMajorityHasRoom() throws IOException {
    try (TestShard shard = start()) {
      Member leader = shard.leader();
      List<Member> followers = shard.followers();
      List<MeasuredDisk> theirs =
          followers.stream().map(member -> disks.get(shard.members.indexOf(member))).toList();

      theirs.forEach(disk -> disk.totalBytes = 9 * MB);
      leader.broker.call("SET", "key", PAYLOAD);
      await(
          "both are short",
          () -> followers.stream().allMatch(m -> m.journal.diskShortage() != null));
      await("the leader has heard", () -> leader.journal.diskShortage() != null);
      assertThat(leader.journal.diskShortage()).contains("this shard's other replicas");
      assertThat(add(leader)).isFalse();

      theirs.get(0).totalBytes = 40 * MB;
      await("producers return", () -> add(leader));
      assertThat(followers.get(1).journal.diskShortage()).isNotNull();
    }
  }

  @Test
  void anIdleLeaderGivesUpFinishedWorkForAFollowerThatIsShort() throws IOException {
    try (TestShard shard = start()) {
      Member leader = shard.leader();
      Member follower = shard.followers().get(0);
      for (int i = 0; i < 80; i++) {
        assertThat(add(leader)).isTrue();
        completeOne(leader);
      }
      // What the follower holds in reserve goes with the rest of the room.
      disks.get(shard.members.indexOf(follower)).totalBytes = 24 * MB;
      follower.node.disk().reserve.makeRoom(40 * MB);

      await(
          "it is trimmed",
          () ->
              leader
                      .broker
                      .unwrap(Engine.class)
                      .call(() -> leader.broker.unwrap(Engine.class).memory().usedBytes())
                  < MB);
      await("it has room", () -> follower.journal.diskShortage() == null);
    }
  }

  private static void completeOne(Member leader) {
    List<Reply> job = leader.broker.call("JOB.TAKE", "jobs").asList().get(0).asList();
    leader.broker.call("JOB.DONE", "jobs", job.get(0).asBytes(), job.get(1).asBytes());
  }

  private TestShard start() throws IOException {
    return new TestShard(directory, 3, disks::get, index -> StorageFormat.CURRENT);
  }

  private static boolean add(Member leader) {
    try {
      leader.broker.call("JOB.ADD", "jobs", PAYLOAD);
      return true;
    } catch (BrokerException e) {
      assertThat(e).hasMessageStartingWith("MISCONF").hasMessageContaining("kept for consumers");
      return false;
    }
  }
}
