package dev.millrace.cluster.replication;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.journal.DiskStatus;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.journal.ReplicationStatus;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.raft.NodeBuffers;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.Peer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.apache.ratis.thirdparty.com.google.common.base.Throwables;
import org.jspecify.annotations.Nullable;

/**
 * The journal of one replica of a shard: a Raft group's log. A record is durable once a majority
 * has forced it. Opening it hosts the group, and closing it keeps the files.
 *
 * <p>On a follower the read barrier is durable at once, since all that it holds is committed. Only
 * a barrier taken while it {@link #leads} proves that a read was not stale.
 */
public final class RaftJournal implements Journal, Replication {
  private static final String READ_ONLY = "READONLY You can't write against a read only replica.";
  private static final String OVERLOADED =
      "TRYAGAIN The other replicas are too far behind to take more writes";

  // Apart from these two, a position has an epoch's number in its high bits, and an entry's
  // sequence in its low bits.
  private static final long COMMITTED = 0;
  private static final long UNEXPLAINED = 1;
  private static final int SEQUENCE_BITS = 40;

  private final RaftNode node;
  private final DiskReserve reserve;
  private final ShardDisks disks;
  private final String group;
  private final List<Peer> founders;
  private final ReplicaSnapshotter snapshots = new ReplicaSnapshotter();
  private final LoadProgress load = new LoadProgress();
  private final RoleManager.Controls controls = new RoleManager.Controls();
  private volatile Function<String, @Nullable InetSocketAddress> addresses = nodeId -> null;
  private volatile @Nullable ReplicaState replica;
  private volatile @Nullable RaftMember member;
  private @Nullable RoleManager roleManager;
  private @Nullable BlockFiles blocks;

  /** The arguments are those of {@link RaftNode#host}. */
  public RaftJournal(RaftNode node, String group, List<Peer> founders) {
    this.node = node;
    reserve = node.disk().reserve;
    disks = new ShardDisks(node.disk());
    this.group = group;
    this.founders = List.copyOf(founders);
  }

  /** The journal must be open. */
  public RaftMember member() {
    return requireNonNull(member, "the journal is not open");
  }

  /**
   * Adds an action that runs soon after {@link #leads}, the known leader, the term or {@link
   * RaftMember#isAlive} has changed. It may take the engine, but must not wait for a commit.
   */
  public void onRoleChange(Runnable listener) {
    controls.listeners.add(listener);
  }

  /** Has this replica, whenever it leads, hand over to that node once it has caught up. */
  public void preferLeader(@Nullable String nodeId) {
    controls.preferredLeader = nodeId;
  }

  /** Sets how to find where a node's replica of this shard serves clients, for {@code ROLE}. */
  public void locateReplicas(Function<String, @Nullable InetSocketAddress> addressOfNode) {
    addresses = addressOfNode;
  }

  @Override
  public void open(JournaledState stored) {
    ReplicaState state = new ReplicaState(stored);
    Path blockDirectory = node.directoryOf(group).resolve(SnapshotFiles.BLOCKS);
    BlockFiles store = new BlockFiles(reserve, blockDirectory, node.vitals(), stored.heapBytes());
    blocks = store;
    stored.useBlocks(store);
    ShardMachine machine = new ShardMachine(state, store, controls);
    replica = state;
    try {
      member = node.host(group, founders, machine);
    } catch (IOException | RuntimeException e) {
      store.close();
      String cause = Throwables.getRootCause(e).getMessage();
      throw Throwables.getCausalChain(e).stream()
          .filter(JournalException.class::isInstance)
          .map(JournalException.class::cast)
          .findFirst()
          .orElseGet(() -> new JournalException("Cannot open " + group + ": " + cause, e));
    }
    LogRetention log = new LogRetention(member(), machine.files(), reserve, stored::heapBytes);
    snapshots.open(stored, state, machine.files(), log, node.disk(), controls.wakeUps::release);
    ReplicatedState engine = stored.asReplica();
    Runnable review =
        () -> {
          load.review(member());
          log.review();
          disks.review(leads() ? member().members() : List.of(), engine);
        };
    roleManager = new RoleManager(group, member(), state, snapshots, controls, review);
    roleManager.start(node.vitals());
  }

  @Override
  public boolean keepsRecords() {
    return true;
  }

  @Override
  public long append(byte[] record, int length) {
    LeaderEpoch epoch = leading();
    if (epoch == null) {
      taint();
      return UNEXPLAINED;
    }
    long sequence = epoch.append(record, length);
    reserve.logged(length);
    return positionIn(epoch, sequence);
  }

  @Override
  public long readBarrier() {
    ReplicaState state = replica;
    if (state != null && state.isTainted()) {
      return UNEXPLAINED;
    }
    LeaderEpoch epoch = leading();
    return epoch == null ? COMMITTED : positionIn(epoch, epoch.barrier());
  }

  @Override
  public Durability durability(long position) {
    LeaderEpoch epoch = epochOf(position);
    if (epoch == null) {
      return position == COMMITTED ? Durability.DURABLE : Durability.LOST;
    }
    return epoch.durability(sequenceOf(position));
  }

  @Override
  public void whenSettled(long position, Runnable signal) {
    LeaderEpoch epoch = epochOf(position);
    if (epoch == null) {
      signal.run();
    } else {
      epoch.whenSettled(sequenceOf(position), signal);
    }
  }

  @Override
  public @Nullable String writeRefusal() {
    LeaderEpoch epoch = leading();
    if (epoch == null || epoch.hasEnded()) {
      return READ_ONLY;
    }
    return epoch.isOverloaded() ? OVERLOADED : null;
  }

  @Override
  public @Nullable String diskShortage() {
    return disks.shortage();
  }

  @Override
  public boolean isDiskTight() {
    return disks.isTight();
  }

  @Override
  public void diskLimit(long bytes) {
    disks.limit(bytes);
  }

  @Override
  public @Nullable DiskStatus diskStatus() {
    return reserve.status();
  }

  @Override
  public void awaitCapacity() {
    reserve.awaitUrgentSnapshot();
    LeaderEpoch epoch = leading();
    if (epoch != null) {
      epoch.awaitCapacity();
    }
  }

  @Override
  public void reset(Throwable cause) {
    taint();
  }

  /** Raft is safe only if a member forces what it acknowledges, so the policy has no effect. */
  @Override
  public void syncPolicy(SyncPolicy policy) {}

  @Override
  public void snapshotThreshold(long minimumBytes, int growthPercent) {
    snapshots.threshold(minimumBytes, growthPercent);
  }

  @Override
  public boolean startSnapshot() {
    return snapshots.start();
  }

  @Override
  public void afterEachSnapshot(Runnable action) {
    snapshots.afterEach(action);
  }

  @Override
  public long bufferBytes() {
    return NodeBuffers.LOG_BYTES;
  }

  @Override
  public JournalStatus status() {
    LeaderEpoch epoch = leading();
    return snapshots.status(epoch == null ? 0 : epoch.uncommittedBytes());
  }

  @Override
  public Replication replication() {
    return this;
  }

  @Override
  public boolean leads() {
    return leading() != null;
  }

  @Override
  public boolean hasLoaded() {
    return leads() || load.isLoaded();
  }

  @Override
  public ReplicationStatus replicas() {
    return new FollowerProgress(member()).status(addresses);
  }

  @Override
  public IntSupplier countHolders() {
    LeaderEpoch epoch = leading();
    return epoch == null ? () -> 0 : new AckCounter(member(), epoch);
  }

  @Override
  public synchronized void close() {
    disks.limit(0);
    if (roleManager != null) {
      roleManager.close();
      roleManager = null;
      snapshots.close();
      try {
        member().close();
      } finally {
        requireNonNull(blocks).close();
      }
    }
  }

  private void taint() {
    requireNonNull(replica).taint();
    controls.wakeUps.release();
  }

  private @Nullable LeaderEpoch leading() {
    ReplicaState state = replica;
    return state == null ? null : state.leading();
  }

  /**
   * The epoch of a position, or null if it is not the newest. Nothing of an older epoch counts as
   * durable any more.
   */
  private @Nullable LeaderEpoch epochOf(long position) {
    ReplicaState state = replica;
    LeaderEpoch epoch = state == null ? null : state.epoch();
    return epoch != null && epoch.number == position >>> SEQUENCE_BITS ? epoch : null;
  }

  private static long positionIn(LeaderEpoch epoch, long sequence) {
    return epoch.number << SEQUENCE_BITS | sequence;
  }

  private static long sequenceOf(long position) {
    return position & ((1L << SEQUENCE_BITS) - 1);
  }
}
