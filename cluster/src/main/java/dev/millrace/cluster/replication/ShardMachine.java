package dev.millrace.cluster.replication;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.ratis.DurableMachine;
import dev.millrace.cluster.ratis.OutgoingSnapshot;
import dev.millrace.cluster.ratis.SnapshotStorage;
import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shard's state machine, which passes Ratis's calls on to the replica. Ratis holds its own lock
 * while it tells of a change of role, so those methods must not wait.
 */
final class ShardMachine extends DurableMachine implements OutgoingSnapshot.Source {
  private static final Logger LOG = LoggerFactory.getLogger(ShardMachine.class);
  private static final CompletableFuture<Message> APPLIED =
      CompletableFuture.completedFuture(Message.EMPTY);

  private final SnapshotStorage storage = new SnapshotStorage();
  private final ReplicaState replica;
  private final BlockFiles blocks;
  private final RoleManager.Controls controls;
  private volatile @Nullable SnapshotFiles files;

  ShardMachine(ReplicaState replica, BlockFiles blocks, RoleManager.Controls controls) {
    this.replica = replica;
    this.blocks = blocks;
    this.controls = controls;
  }

  SnapshotFiles files() {
    return requireNonNull(files);
  }

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage raft)
      throws IOException {
    super.initialize(server, group, raft);
    files = new SnapshotFiles(storage, raft, blocks);
    setLastAppliedTermIndex(replica.load(files(), division()));
  }

  @Override
  public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    LogEntryProto entry = transaction.getLogEntry();
    try {
      replica.apply(entry);
    } catch (DamagedBlockException e) {
      JournalException failure = SnapshotFiles.damage(e);
      LOG.error("This replica stops. {}", failure.getMessage());
      throw failure;
    }
    // A leader has counted its records as it made them.
    if (replica.leading() == null) {
      disk().reserve.logged(entry.getStateMachineLogEntry().getLogData().size());
    }
    updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
    return APPLIED;
  }

  @Override
  public void pause() {
    files().completeIncoming();
    super.pause();
    replica.expectSnapshot();
  }

  @Override
  public void reinitialize() throws IOException {
    super.reinitialize();
    setLastAppliedTermIndex(replica.adoptSnapshot());
  }

  @Override
  public OutgoingSnapshot openSnapshot() throws IOException {
    return files().open();
  }

  @Override
  public void foundDamage(String finding) {
    LOG.error(
        "A follower cannot be sent a snapshot, because {}; replace this node by a new one",
        finding);
    controls.cannotSendSnapshot.set(true);
    controls.wakeUps.release();
  }

  @Override
  public LifeCycle.State getLifeCycleState() {
    return replica.expectsSnapshot() ? LifeCycle.State.PAUSED : LifeCycle.State.RUNNING;
  }

  @Override
  public StateMachineStorage getStateMachineStorage() {
    return storage;
  }

  @Override
  public @Nullable SnapshotInfo getLatestSnapshot() {
    return files == null ? null : files().latest();
  }

  @Override
  public void notifyLeaderChanged(RaftGroupMemberId member, RaftPeerId leader) {
    controls.wakeUps.release();
  }

  @Override
  public void notifyLeaderReady() {
    controls.wakeUps.release();
  }

  @Override
  public void notifyNotLeader(Collection<TransactionContext> pending) {
    replica.endEpoch();
    controls.wakeUps.release();
  }
}
