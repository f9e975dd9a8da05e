package dev.millrace.cluster.ratis;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.disk.NodeDisk;
import dev.millrace.cluster.thread.RaftThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageDirectory;
import org.apache.ratis.server.storage.RaftStorageImpl;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The base of every state machine, which makes a member safe against power cuts and failing disks.
 *
 * <p>Ratis forces neither its directories nor the snapshots that it receives, so a power cut can
 * lose them. It also ignores a failure to store the list of members, and keeps running a member
 * whose log cannot be written. This class forces those files, and closes such a member. Each method
 * can go when Ratis does that part itself, except for the calls that make room on the disk.
 *
 * <p>A subclass that overrides one of these methods calls it first. One that cannot apply an entry
 * or load a snapshot throws, and Ratis then closes the member.
 */
public abstract class DurableMachine extends BaseStateMachine {
  /** A directory can change again within this time, and keep its modification time. */
  private static final long FILE_CLOCK_MILLIS = 20;

  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  /** An entry further than this beyond the applied ones waits for its turn on disk. */
  private static final long MAX_HELD_ENTRIES = 32;

  private static final Object LEFT_ON_DISK = new Object();

  private final AtomicBoolean failed = new AtomicBoolean();
  private final IncomingSnapshot incoming = new IncomingSnapshot(this::incomingDirectory);
  private volatile @Nullable NodeDisk disk;
  private volatile @Nullable RaftStorageDirectory directory;
  private volatile RaftServer.@Nullable Division division;

  /** Confined to the log's thread. */
  private @Nullable FileTime forcedAsOf;

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage)
      throws IOException {
    directory = storage.getStorageDir();
    division = server.getDivision(group);
    super.initialize(server, group, storage);
    DurableFiles.force(log());
    DurableFiles.force(root());
    RaftStorageMetadata vote = storage.getMetadataFile().getMetadata();
    RatisInternals.replaceMetadataFile(
        storage, new VoteFile(log(), vote, () -> beforeWrite(0), e -> fail("vote", e)));
  }

  /** Ratis calls this before a leader appends an entry. */
  @Override
  public final TransactionContext preAppendTransaction(TransactionContext transaction) {
    beforeWrite(transaction.getStateMachineLogEntry().getLogData().size());
    return transaction;
  }

  /**
   * Ratis calls this before a follower appends an entry, and keeps the result until the entry is
   * applied. A follower that catches up appends faster than it applies, so the result then lacks
   * the data, which would fill the heap.
   */
  @Override
  public final TransactionContext startTransaction(LogEntryProto entry, RaftPeerRole role) {
    beforeWrite(entry.getStateMachineLogEntry().getLogData().size());
    if (entry.getIndex() <= getLastAppliedTermIndex().getIndex() + MAX_HELD_ENTRIES) {
      return super.startTransaction(entry, role);
    }
    LogEntryProto bare =
        entry.toBuilder()
            .setStateMachineLogEntry(StateMachineLogEntryProto.getDefaultInstance())
            .build();
    return super.startTransaction(bare, role).setStateMachineContext(LEFT_ON_DISK);
  }

  /** Ratis calls this just before it has an entry applied. */
  @Override
  public final TransactionContext applyTransactionSerial(TransactionContext transaction) {
    if (!LEFT_ON_DISK.equals(transaction.getStateMachineContext())) {
      return transaction;
    }
    try {
      LogEntryProto entry = division().getRaftLog().get(transaction.getLogEntry().getIndex());
      return super.startTransaction(
          requireNonNull(entry, "a snapshot has replaced the entry"), transaction.getServerRole());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Ratis calls this before each force of the log. An entry survives a power cut only if its file's
   * name does, so the directory is forced whenever it has changed.
   */
  @Override
  public CompletableFuture<Void> flush(long index) {
    if (failed.get()) {
      return CompletableFuture.failedFuture(new IOException("the member's disk has failed"));
    }
    try {
      FileTime changed = Files.getLastModifiedTime(log());
      if (!changed.equals(forcedAsOf)) {
        boolean settled = System.currentTimeMillis() - changed.toMillis() > FILE_CLOCK_MILLIS;
        DurableFiles.force(log());
        forcedAsOf = settled ? changed : null;
      }
      return DONE;
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * Ratis calls this after it has tried to store the members, even if that has failed and left
   * their file empty. Then the entry must not count as applied, or a snapshot would drop it from
   * the log.
   */
  @Override
  public final void notifyConfigurationChanged(
      long term, long index, RaftConfigurationProto members) {
    RaftConfiguration stored =
        ((RaftStorageImpl) division().getRaftStorage()).readRaftConfiguration();
    if (stored == null || stored.getLogEntryIndex() < index) {
      IOException failure = new IOException("The members of entry " + index + " were not stored");
      fail("list of members", failure);
      throw new UncheckedIOException(failure);
    }
  }

  /** Ratis calls this before it drops the log in favour of a snapshot that it has received. */
  @Override
  public void pause() {
    try (Stream<Path> paths = Files.walk(incomingDirectory())) {
      paths.forEach(DurableFiles::forceUnchecked);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Forcing takes a while, and the directory may have passed to the member's next start.
    if (!acceptsSnapshot()) {
      throw new IllegalStateException("The member cannot take a snapshot now");
    }
  }

  /** Ratis calls this once it has moved a received snapshot into place. */
  @Override
  public void reinitialize() throws IOException {
    DurableFiles.force(root());
  }

  /** Closes the member, which Ratis would keep running although it can never append again. */
  @Override
  public final void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
    fail("log", cause);
  }

  /** The member as Ratis knows it. The machine must have been initialized. */
  public final RaftServer.Division division() {
    return requireNonNull(division);
  }

  public final void storeOn(NodeDisk nodeDisk) {
    disk = nodeDisk;
  }

  protected final NodeDisk disk() {
    return requireNonNull(disk);
  }

  /** Closes a member whose start has failed. Ratis forgets it, with its directory still locked. */
  public final void abandon() {
    if (division != null) {
      division().close();
    }
  }

  final boolean isClosing() {
    return division != null && division().getInfo().getLifeCycleState() == LifeCycle.State.CLOSING;
  }

  /**
   * Whether a leader's snapshot may be received now. If one comes while another is being loaded,
   * Ratis drops the log for it, but might never load it. The member must have started.
   */
  public final boolean acceptsSnapshot() {
    return division().getInfo().isAlive() && !RatisInternals.isLoadingSnapshot(division());
  }

  /** Deletes what has come of a snapshot, if its sender has long been silent. */
  public final void discardStalledSnapshot() {
    incoming.discardIfStalled();
  }

  /** Has Ratis store a chunk of a leader's snapshot, and says whether it could be let in. */
  final boolean receive(InstallSnapshotRequestProto request, Runnable store) {
    if (!acceptsSnapshot()) {
      return false;
    }
    if (request.getLeaderTerm() < division().getInfo().getCurrentTerm()) {
      // Ratis only tells the sender that it no longer leads.
      store.run();
      return true;
    }
    return incoming.receive(request.getSnapshotChunk(), disk().reserve, store);
  }

  private Path incomingDirectory() {
    return requireNonNull(directory).getTmpDir().toPath();
  }

  final Path root() {
    return requireNonNull(directory).getRoot().toPath();
  }

  /** Closes the member. Its node starts it again, in case the trouble has passed. */
  private void fail(String what, Throwable cause) {
    if (!failed.getAndSet(true)) {
      // Closing waits for the threads of Ratis, and this is one.
      RaftThreads.daemon("closer", division()::close).start();
      LoggerFactory.getLogger(DurableMachine.class)
          .error("The {} in {} cannot be written", what, root(), cause);
    }
  }

  private void beforeWrite(int bytes) {
    disk().beforeWrite(bytes);
  }

  private Path log() {
    return requireNonNull(directory).getCurrentDir().toPath();
  }
}
