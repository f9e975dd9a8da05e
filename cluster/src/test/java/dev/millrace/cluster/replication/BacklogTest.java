package dev.millrace.cluster.replication;

import static dev.millrace.cluster.replication.TestShard.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.Backlog;
import dev.millrace.cluster.replication.TestShard.Member;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto.SnapshotChunkProto;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shard whose backlog is many times its {@code maxmemory}. */
class BacklogTest {
  private static final long MB = 1 << 20;

  private final Backlog backlog = new Backlog("jobs");
  private final List<SnapshotChunkProto> chunks = new CopyOnWriteArrayList<>();

  /** On a disk of this size a log segment has 1 MB, so a snapshot cuts even a short log. */
  private final List<MeasuredDisk> disks =
      Stream.generate(() -> new MeasuredDisk(256 * MB)).limit(3).toList();

  private TestShard shard;
  private Member leader;
  private Member lagging;
  private Member other;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    shard = TestShard.spillingAt(directory, disks::get, "1mb");
    leader = shard.leader();
    lagging = shard.followers().get(0);
    other = shard.followers().get(1);
    onChunk(chunk -> {});
  }

  @AfterEach
  void close() {
    shard.close();
  }

  @Test
  void everyReplicaSpillsAndTheBacklogOutlastsAFailoverAndARestart() {
    backlog.add(leader.broker, 4 * MB);
    shard.members.forEach(member -> member.caughtUp().broker.call("SAVE"));
    backlog.add(leader.broker, 2 * MB);
    shard.members.forEach(member -> Backlog.assertOnDisk(member.caughtUp().broker, 5 * MB, MB));
    assertThat(leader.journal.status().snapshotBytes()).isLessThan(MB);

    leader.stop();
    backlog.work(shard.leader().broker, MB);
    shard.members.forEach(Member::stop);
    shard.members.forEach(member -> member.start(List.of()));
    backlog.drain(shard.leader().broker);

    for (Member member : shard.members) {
      member.caughtUp().broker.call("SAVE");
      await("its blocks are freed", () -> bytesOf(blockFiles(member)) < MB);
    }
  }

  @Test
  void aFollowerThatIsALittleBehindGetsTheLogThoughSnapshotsHavePassedIt() {
    backlog.add(leader.broker, 6 * MB);
    lagging.caughtUp().stop();
    backlog.add(leader.broker, 3 * MB / 2);
    leader.broker.call("SAVE");
    other.caughtUp().broker.call("SAVE");
    leader.stop();

    lagging.start(List.of());
    backlog.assertHeldBy(lagging.caughtUp().broker);
    assertThat(chunks).isEmpty();
  }

  @Test
  void aTransferKeepsItsFilesAndTheLogWhileTheLeaderGoesOn() {
    leaveBehind();
    CompletableFuture<Boolean> released = holdUpTheTransfer();
    try {
      backlog.add(leader.broker, 3 * MB / 2);
      leader.broker.call("SAVE");
    } finally {
      released.complete(true);
    }

    backlog.assertHeldBy(lagging.caughtUp().broker);
    assertThat(chunks).filteredOn(SnapshotChunkProto::getDone).hasSize(1);
    Backlog.assertOnDisk(lagging.broker, 6 * MB, MB);
    lagging.stop();
    lagging.start(List.of());
    drainOn(lagging);
  }

  @Test
  void filesThatTheLeaderFreesDuringATransferGoOnlyAfterIt() {
    leaveBehind();
    List<Path> files = blockFiles(leader);
    CompletableFuture<Boolean> released = holdUpTheTransfer();
    try {
      leader.broker.call("FLUSHALL");
      leader.broker.call("SAVE");
      assertThat(files).allMatch(Files::exists);
    } finally {
      released.complete(true);
    }
    assertThat(lagging.caughtUp().number("DBSIZE")).isZero();
    await("they are freed", () -> blockFiles(leader).isEmpty());
  }

  @Test
  void aTransferThatTheLogOutrunsIsFollowedByOneOfTheNewFiles() {
    leaveBehind();
    CompletableFuture<Boolean> released = holdUpTheTransfer();
    try {
      backlog.add(leader.broker, MB);
      outrun();
    } finally {
      released.complete(true);
    }

    backlog.assertHeldBy(lagging.caughtUp().broker);
    List<Long> sizes =
        chunks.stream()
            .filter(SnapshotChunkProto::getDone)
            .map(SnapshotChunkProto::getTotalSize)
            .toList();
    assertThat(sizes).hasSize(2);
    assertThat(sizes.get(0)).isGreaterThan(5 * MB);
    assertThat(sizes.get(1)).isLessThan(3 * MB);
    drainOn(lagging);
  }

  @Test
  void aTransferThatFailsLeavesNothingAndACrashWhileItsFilesMoveLosesNothing() throws IOException {
    leaveBehind();
    onChunk(
        chunk -> {
          if (chunks.size() == 5) {
            throw new IllegalStateException("the network fails");
          }
        });
    lagging.start(List.of());
    lagging.caughtUp().stop();
    Path group = lagging.node.directoryOf(TestShard.GROUP);
    assertThat(chunks).filteredOn(chunk -> chunk.getRequestIndex() == 0).hasSizeGreaterThan(1);
    assertThat(group.resolve("tmp")).doesNotExist();

    Path moved = largest(blockFiles(lagging));
    Files.move(moved, group.resolve("sm").resolve(moved.getFileName()));
    lagging.start(List.of());
    drainOn(lagging);
  }

  @Test
  void aLeaderThatIsRebuiltKeepsTheBlocksOfItsLastSnapshot() {
    backlog.add(leader.broker, 4 * MB);
    leader.broker.call("SAVE");
    leader.cutOff(true);
    var unused = leader.broker.callAsync("FLUSHALL");
    await("it has flushed", () -> Backlog.diskBytes(leader.broker) == 0);
    assertThat(leader.journal.startSnapshot()).isTrue();
    backlog.add(shard.leader().broker, MB);

    leader.cutOff(false);
    leader.caughtUp();
    await("the snapshot is given up", () -> !leader.journal.status().snapshotRunning());
    drainOn(leader);
  }

  @Test
  void aSnapshotThatARebuildOvertakesDoesNotCount() {
    backlog.add(leader.broker, 4 * MB);
    Path reserve = other.caughtUp().home.resolve("raft").resolve("reserve");
    await("a write measures the disk first", () -> reserve.toFile().length() > 2 * MB);
    CompletableFuture<Boolean> frozen = new CompletableFuture<>();
    CompletableFuture<Boolean> rebuilt = new CompletableFuture<>();
    disks.get(shard.members.indexOf(other)).beforeMeasuring =
        () -> {
          if (Thread.currentThread().getName().endsWith("snapshot")) {
            frozen.complete(true);
            rebuilt.join();
          }
        };
    try {
      List<Path> named = blockFiles(other);
      assertThat(other.journal.startSnapshot()).isTrue();
      await("it has frozen its state", frozen::isDone);
      Engine engine = other.broker.unwrap(Engine.class);
      engine.run(() -> other.journal.reset(new IllegalStateException("a defect")));
      await(
          "it is rebuilt",
          () ->
              other.journal.durability(engine.call(other.journal::readBarrier))
                  == Durability.DURABLE);
      rebuilt.complete(true);
      await("the older files are freed", () -> named.stream().noneMatch(Files::exists));
      await("the snapshot has ended", () -> !other.journal.status().snapshotRunning());
    } finally {
      rebuilt.complete(true);
    }

    other.stop();
    other.start(List.of());
    drainOn(other);
  }

  @Test
  void aFollowerStopsAtADamagedBlockAndTheOthersGoOn() throws IOException {
    backlog.add(leader.broker, 4 * MB);
    lagging.caughtUp().broker.call("SAVE");
    Path file = damage(lagging);

    backlog.drain(leader.broker);
    await("it has stopped", () -> !lagging.journal.member().isAlive());
    backlog.assertHeldBy(other.caughtUp().broker);

    lagging.stop();
    Files.delete(file);
    assertThatThrownBy(() -> lagging.start(List.of()))
        .isInstanceOf(JournalException.class)
        .hasMessageContainingAll(file.toString(), "replace this node");
  }

  @Test
  void aLeaderNamesItsDamagedFileAndLetsASoundReplicaSendTheSnapshot() throws IOException {
    leaveBehind();
    Path file = damage(leader);
    assertThatThrownBy(() -> leader.broker.call("JOB.LIST", "jobs", "waiting", "COUNT", 1000))
        .isInstanceOf(BrokerException.class)
        .hasMessageContaining(file.toString());

    lagging.start(List.of());
    await("the sound replica leads", () -> other.journal.leads());
    lagging.caughtUp();
    leader.stop();
    drainOn(lagging);
  }

  /** Stops a follower, and adds a backlog that the others' logs no longer hold. */
  private void leaveBehind() {
    lagging.caughtUp().stop();
    backlog.add(leader.broker, 6 * MB);
    outrun();
  }

  /** Logs more than the backlog is worth, and cuts the logs. */
  private void outrun() {
    long index = leader.journal.replicas().commitIndex();
    for (int i = 0; i < 50; i++) {
      leader.broker.call("SET", "filler", new byte[100_000]);
    }
    leader.broker.call("DEL", "filler");
    for (Member member : List.of(leader, other)) {
      member.caughtUp().broker.call("SAVE");
      assertThat(member.journal.member().division().getRaftLog().getStartIndex())
          .isGreaterThan(index);
    }
  }

  private CompletableFuture<Boolean> holdUpTheTransfer() {
    CompletableFuture<Boolean> released = new CompletableFuture<>();
    onChunk(chunk -> released.join());
    lagging.start(List.of());
    await("the transfer has begun", () -> !chunks.isEmpty());
    return released;
  }

  private void onChunk(Consumer<SnapshotChunkProto> action) {
    lagging.beforeSnapshotChunk(
        chunk -> {
          chunks.add(chunk.toBuilder().clearFileChunks().build());
          action.accept(chunk);
        });
  }

  private void drainOn(Member member) {
    await(
        "it leads",
        () -> {
          Member present = shard.leader();
          try {
            member.caughtUp();
            present.journal.member().transferLeadership(member.id, Duration.ofSeconds(5));
          } catch (IOException notYet) {
            return false;
          }
          return member.journal.leads();
        });
    backlog.drain(member.broker);
  }

  /** Alters a byte in every block of the middle of a member's largest file. */
  private static Path damage(Member member) throws IOException {
    Path file = largest(blockFiles(member));
    byte[] bytes = Files.readAllBytes(file);
    for (int at = bytes.length / 4; at < bytes.length / 2; at += 1000) {
      bytes[at] ^= 1;
    }
    return Files.write(file, bytes);
  }

  private static Path largest(List<Path> files) {
    return files.stream().max(Comparator.comparing(file -> file.toFile().length())).orElseThrow();
  }

  private static long bytesOf(List<Path> files) {
    return files.stream().mapToLong(file -> file.toFile().length()).sum();
  }

  private static List<Path> blockFiles(Member member) {
    try (Stream<Path> files =
        Files.list(member.node.directoryOf(TestShard.GROUP).resolve(SnapshotFiles.BLOCKS))) {
      return files.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
