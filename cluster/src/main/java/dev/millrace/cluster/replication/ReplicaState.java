package dev.millrace.cluster.replication;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Keeps an engine's data in step with its shard's log. A follower's engine holds exactly the
 * committed records. A leader's also holds those that its epoch has yet to commit.
 *
 * <p>Whoever needs both locks takes the engine's first, and then this object's. Committing a
 * leader's own entries needs only the latter, so replies leave while the engine is busy.
 */
final class ReplicaState {
  /** Ratis keeps about this much in memory for an entry, however small. */
  private static final int ENTRY_OVERHEAD_BYTES = 256;

  private final JournaledState stored;
  private final ReplicatedState engine;
  private final AtomicLong appliedBytes = new AtomicLong();

  // Guarded by this.
  private @Nullable SnapshotFiles files;
  private RaftServer.@Nullable Division division;
  private LogCursor cursor = new LogCursor(LogCursor.Point.START);
  private long lastIndex = -1;

  /** The newest epoch, which may have ended. */
  private volatile @Nullable LeaderEpoch epoch;

  /** The epoch for which the engine executes. It changes only while the engine is held. */
  private volatile @Nullable LeaderEpoch leading;

  private volatile boolean tainted;

  /** Whether an entry could not be applied. Ratis then closes the member. */
  private boolean failed;

  private volatile boolean expectsSnapshot;

  ReplicaState(JournaledState stored) {
    this.stored = stored;
    engine = stored.asReplica();
  }

  @Nullable LeaderEpoch epoch() {
    return epoch;
  }

  @Nullable LeaderEpoch leading() {
    return leading;
  }

  /** Whether the engine holds what the log does not explain, so that nothing may be read. */
  boolean isTainted() {
    return tainted;
  }

  /**
   * Notes that the engine has changes that the log lacks, so that it is rebuilt. The engine is
   * held.
   */
  void taint() {
    tainted = true;
    endEpoch();
  }

  /** The size of all entries applied so far, with what Ratis keeps in memory for each. */
  long appliedBytes() {
    return appliedBytes.get();
  }

  /** Starts from the stored snapshot, and returns its place. */
  TermIndex load(SnapshotFiles snapshots, RaftServer.Division member) {
    hold(
        () -> {
          files = snapshots;
          division = member;
          rebuild();
        });
    return place();
  }

  void apply(LogEntryProto proto) {
    TermIndex place = TermIndex.valueOf(proto);
    ShardLogEntry entry = ShardLogEntry.decode(proto.getStateMachineLogEntry().getLogData());
    appliedBytes.addAndGet((long) ENTRY_OVERHEAD_BYTES + entry.effects().size());
    if (!commitOwn(place, entry)) {
      hold(() -> follow(place, entry));
    }
  }

  /** Starts an epoch. The previous one must be over and {@linkplain #settle settled}. */
  void begin(LeaderEpoch next) {
    epoch = next;
    next.begin();
  }

  /** Ends the newest epoch. Any thread may call, whatever locks it holds. */
  void endEpoch() {
    LeaderEpoch current = epoch;
    if (current != null) {
      current.end();
    }
  }

  /** Brings the engine's role in line with the epoch, and its state in line with the log. */
  void settle() {
    LeaderEpoch current = epoch;
    boolean mayLead = current != null && current.hasOpened() && !current.hasEnded();
    if (tainted || mayLead != (leading != null)) {
      hold(this::settleHeld);
    }
  }

  /** Stops leading once all is committed, so that no reply is lost and nothing is rebuilt. */
  void retire(long timeoutMillis) {
    engine.hold(
        () -> {
          LeaderEpoch current = leading;
          try {
            if (current != null && current.drain(timeoutMillis)) {
              current.end();
              synchronized (this) {
                settleHeld();
              }
            }
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
  }

  /** Gives the place in the log of the engine's state, which is held, once that is committed. */
  synchronized CompletableFuture<LogCursor.Point> mark() {
    if (tainted) {
      return CompletableFuture.failedFuture(new JournalException("the state is being rebuilt"));
    }
    LeaderEpoch current = leading;
    return current == null ? CompletableFuture.completedFuture(cursor.point()) : current.mark();
  }

  /**
   * Makes a written draft the replica's snapshot, unless a leader's has taken its place.
   *
   * @throws CancellationException if a rebuild has freed blocks that the draft may name
   */
  synchronized void publish(SnapshotDraft draft) throws IOException {
    if (expectsSnapshot || draft.place().getIndex() < files().latestIndex()) {
      return;
    }
    if (draft.census.isOvertaken()) {
      throw new CancellationException("the replica was rebuilt meanwhile");
    }
    files().publish(draft);
  }

  /** Stops using the snapshot files, since Ratis is about to replace them with the leader's. */
  synchronized void expectSnapshot() {
    expectsSnapshot = true;
  }

  boolean expectsSnapshot() {
    return expectsSnapshot;
  }

  /** Starts over from the leader's snapshot, and returns its place. */
  TermIndex adoptSnapshot() {
    hold(
        () -> {
          taint();
          try {
            files().adoptIncoming();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
          expectsSnapshot = false;
          lastIndex = -1;
          settleHeld();
        });
    return place();
  }

  private synchronized TermIndex place() {
    return cursor.point().entry();
  }

  /** Notes the commit of an entry that the engine has executed, if this is one. */
  private synchronized boolean commitOwn(TermIndex place, ShardLogEntry entry) {
    LeaderEpoch current = epoch;
    if (current == null || current.hasEnded() || !current.isAuthorOf(entry.stamp())) {
      return false;
    }
    lastIndex = place.getIndex();
    if (cursor.read(place, entry) == null) {
      current.end();
    } else {
      current.commit(entry, lastIndex, cursor.point());
    }
    return true;
  }

  private void follow(TermIndex place, ShardLogEntry entry) {
    // An epoch that has yet to open comes later in the log, and goes on.
    LeaderEpoch current = epoch;
    if (current != null && current.hasOpened()) {
      current.end();
    }
    settleHeld();
    lastIndex = place.getIndex();
    ByteString records = cursor.read(place, entry);
    if (records == null) {
      LoggerFactory.getLogger(ReplicaState.class)
          .info("Passing over entry {}, whose author no longer led: {}", place, entry.stamp());
    } else if (!tainted) {
      tainted = true;
      failed = true;
      give(records, engine::follow);
      failed = false;
      tainted = false;
    }
  }

  private void settleHeld() {
    LeaderEpoch deposed = leading;
    if (deposed != null && deposed.hasEnded()) {
      tainted |= !deposed.isClean();
      leading = null;
      engine.demote();
    }
    if (tainted && !expectsSnapshot && !failed) {
      rebuild();
    }
    LeaderEpoch current = epoch;
    if (leading == null && !tainted && current != null) {
      if (current.hasOpened() && !current.hasEnded()) {
        leading = current;
        engine.promote();
      }
    }
  }

  private void rebuild() {
    tainted = true;
    stored.rebuild(
        out -> {
          try {
            replay(out);
          } catch (IOException e) {
            throw new JournalException("A shard's files cannot be read: " + e, e);
          } catch (DamagedBlockException e) {
            throw SnapshotFiles.damage(e);
          }
        });
    tainted = false;
  }

  private void replay(RecordConsumer out) throws IOException {
    LogCursor again = new LogCursor(files().read(out));
    for (long index = again.point().entry().getIndex() + 1; index <= lastIndex; index++) {
      LogEntryProto proto = requireNonNull(division).getRaftLog().get(index);
      if (proto == null) {
        throw new JournalException("Entry " + index + " is missing from a shard's log");
      }
      if (proto.hasStateMachineLogEntry()) {
        ShardLogEntry entry = ShardLogEntry.decode(proto.getStateMachineLogEntry().getLogData());
        ByteString records = again.read(TermIndex.valueOf(proto), entry);
        if (records != null) {
          give(records, out);
        }
      }
    }
    cursor = again;
  }

  private static void give(ByteString records, RecordConsumer out) {
    if (!records.isEmpty()) {
      out.accept(records.toByteArray(), records.size());
    }
  }

  private SnapshotFiles files() {
    return requireNonNull(files);
  }

  private void hold(Runnable action) {
    engine.hold(
        () -> {
          synchronized (this) {
            action.run();
          }
        });
  }
}
