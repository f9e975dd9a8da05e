package dev.millrace.cluster.ratis;

import static dev.millrace.cluster.ratis.FakeLeader.offerSnapshot;
import static dev.millrace.cluster.replication.TestShard.HOST;
import static dev.millrace.cluster.replication.TestShard.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.raft.Elections;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.thread.RaftThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever fails, and whenever, a member closes, so that its node can start it again. */
class MemberFailureTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** Shared, so that the members' slow closes overlap. */
  private static RaftNode node;

  private final String group = UUID.randomUUID().toString();
  private final StagedMachine machine = new StagedMachine();
  private final Set<Thread> earlierThreads = Thread.getAllStackTraces().keySet();
  private RaftMember member;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    node =
        RaftNode.start(directory, "node", HOST, 0, ClusterKey.random(), Elections.ENDLESS_TIMEOUT);
  }

  @AfterAll
  static void everyMemberCloses() {
    assertThat(CompletableFuture.runAsync(MemberFailureTest::closeNode)).succeedsWithin(TIMEOUT);
  }

  @Test
  void aLeadersLogFailsWhileEntriesWaitToBeApplied() throws IOException {
    leadWithUnappliedEntries();
    machine.diskIsFull = true;
    submit();
    await("Ratis has closed the log", () -> !log().isOpened());
    await("the close waits", this::aCloseWaitsForEntries);

    machine.outcome.complete(null);
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
  }

  @Test
  void anEntryThatFailsClosesTheMember() throws IOException {
    leadWithUnappliedEntries();

    machine.outcome.completeExceptionally(new OutOfMemoryError());
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
    assertThat(member.isAlive()).isFalse();
    assertThat(machine.getLastAppliedTermIndex().getIndex()).isZero();
  }

  @Test
  void anEntryFailsDuringTheClose() throws IOException {
    leadWithUnappliedEntries();
    beginClose();

    machine.outcome.completeExceptionally(new IOException("no room"));
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
  }

  @Test
  void anEntryIsMissingDuringTheClose() throws IOException {
    leadWithUnappliedEntries();
    beginClose();
    log().onSnapshotInstalled(log().getLastCommittedIndex()).join();

    machine.outcome.complete(null);
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
  }

  @Test
  void noSnapshotCanBeWrittenDuringTheClose() throws IOException {
    leadWithUnappliedEntries();
    beginClose();
    machine.diskIsFull = true;

    machine.outcome.complete(null);
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
  }

  @Test
  void aReceivedSnapshotFailsToLoadDuringTheClose() throws IOException {
    loadSnapshot(10);
    beginClose();

    machine.outcome.completeExceptionally(new IOException("unreadable"));
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
    assertThatThrownBy(machine::pause).hasMessageContaining("cannot take a snapshot");
  }

  @Test
  void aSnapshotThatCannotFitTheDiskIsRefusedAtOnce() throws IOException {
    member = node.host(group, List.of(), machine);
    machine.outcome.complete(null);

    assertThat(offerSnapshot(node, machine.getGroupId(), 10, 1L << 60)).isFalse();
    assertThat(offerSnapshot(node, machine.getGroupId(), 10, 1)).isTrue();
  }

  @Test
  void aSnapshotWaitsUntilThePreviousOneIsLoaded() throws IOException {
    loadSnapshot(10);
    boolean taken = offerSnapshot(node, machine.getGroupId(), 20);
    machine.outcome.complete(null);
    assertThat(taken).isFalse();

    await("it is ready", machine::acceptsSnapshot);
    assertThat(offerSnapshot(node, machine.getGroupId(), 20)).isTrue();
    await("it is loaded", () -> machine.getLastAppliedTermIndex().getIndex() == 20);
  }

  @Test
  void aVoteThatCannotBeStoredClosesTheMemberAndLeavesTheOldOne() throws IOException {
    lead();
    Path votes = machine.root().resolve("current/raft-meta");
    String before = Files.readString(votes);
    Files.createDirectory(votes.resolveSibling("draft-raft-meta"));

    assertThatThrownBy(() -> log().persistMetadata(RaftStorageMetadata.valueOf(2, null)))
        .isInstanceOf(IOException.class);
    assertThat(machine.flush(1)).isCompletedExceptionally();
    assertThat(machine.ended).succeedsWithin(TIMEOUT);
    assertThat(votes).hasContent(before);

    member.close();
    RaftMember again = node.host(group, List.of(), new StagedMachine());
    assertThat(again.division().getRaftLog().loadMetadata())
        .isEqualTo(RaftStorageMetadata.valueOf(1, RaftPeerId.valueOf("node")));
  }

  @Test
  void membersThatCannotBeStoredDoNotCountAsApplied() throws IOException {
    host();
    Files.createDirectory(machine.root().resolve("current/raft-meta.conf.tmp"));
    Elections.holdIfVacant(group, List.of(node));

    assertThat(machine.ended).succeedsWithin(TIMEOUT);
    assertThat(machine.getLastAppliedTermIndex().getIndex()).isNegative();
  }

  @Test
  void aCloseThatCannotEndIsReported() throws IOException {
    leadWithUnappliedEntries();
    try (CloseWatch watch = new CloseWatch(List.of(machine), Duration.ofMillis(1))) {
      beginClose();

      assertThat(watch.stuck)
          .succeedsWithin(TIMEOUT)
          .asString()
          .contains(machine.root() + " has not closed");
    } finally {
      machine.outcome.complete(null);
    }
  }

  private static void closeNode() {
    assertThatCode(node::close).doesNotThrowAnyException();
  }

  private void host() throws IOException {
    member = node.host(group, List.of(new Peer("node", HOST + ":" + node.port())), machine);
  }

  private void lead() throws IOException {
    host();
    Elections.holdIfVacant(group, List.of(node));
    await("a leader", member::isReadyLeader);
  }

  /** One entry is being applied, and the next is committed. */
  private void leadWithUnappliedEntries() throws IOException {
    lead();
    submit();
    submit();
    await("both are committed", () -> log().getLastCommittedIndex() == 2);
    assertThat(machine.held).succeedsWithin(TIMEOUT);
  }

  private void loadSnapshot(long index) throws IOException {
    member = node.host(group, List.of(), machine);
    assertThat(offerSnapshot(node, machine.getGroupId(), index)).isTrue();
    assertThat(machine.held).succeedsWithin(TIMEOUT);
  }

  private void submit() {
    var unused = member.submit(Message.valueOf("entry"));
  }

  private RaftLog log() {
    return member.division().getRaftLog();
  }

  private void beginClose() {
    RaftThreads.daemon("closer", member.division()::close).start();
    await("the close waits", this::aCloseWaitsForEntries);
  }

  private boolean aCloseWaitsForEntries() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> !earlierThreads.contains(thread.getKey()))
        .map(thread -> Arrays.toString(thread.getValue()))
        .anyMatch(stack -> stack.contains("Thread.join") && stack.contains("stopAndJoin"));
  }
}
