package dev.millrace.cluster.replication;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.cluster.raft.NodeBuffers;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.thread.RaftThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.apache.ratis.protocol.Message;

/**
 * One unbroken period in which a replica leads. It holds the entries whose commands have run but
 * are not yet committed, and those who wait for them.
 *
 * <p>An epoch opens with an empty entry, whose commit shows that all earlier entries are applied.
 * It ends as soon as an entry fails or the replica may have lost the lead. What it has not
 * committed by then counts as lost.
 *
 * <p>A reply waits for the entry that was open when its command ran, which is appended only
 * afterwards. That entry's commit proves both that the writes are safe and that no other leader had
 * been elected, and all reads of one round trip share it. The read index of Ratis cannot prove
 * that, because it does not ask the followers while the commit index stands still.
 */
final class LeaderEpoch {
  /**
   * How many full entries may await their commit at once. An entry that is not full is sent only
   * when the earlier entries that somebody waits for are committed, or as a filler.
   */
  static final int ENTRIES_UNDER_WAY = 8;

  private static final long CAPACITY_TIMEOUT_MILLIS = 100;

  /**
   * A filler is an entry that is sent although nobody needs it yet. It tells the followers of the
   * last commit, and wakes a thread of Ratis that has missed a signal and would sleep for 100 ms.
   * One is sent after this much silence, which doubles for each entry that is under way.
   */
  private static final long FILLER_NANOS = MILLISECONDS.toNanos(10);

  /**
   * Fillers must stop at some point, because Ratis notices that it has lost its majority only while
   * nothing is appended.
   */
  private static final int FILLERS_UNDER_WAY = 4;

  private static final long UNTIL_WOKEN = Long.MAX_VALUE;

  /** Rises from one epoch of a replica to the next. */
  final long number;

  private final RaftMember member;
  private final long term;
  private final long id = ThreadLocalRandom.current().nextLong();
  private final Runnable onChange;
  private final Thread sender = RaftThreads.daemon("sender", this::send);

  // Guarded by this.
  private final PendingEntries pending;
  private final BatchLinger linger = new BatchLinger();
  private final NavigableMap<Long, List<Runnable>> signals = new TreeMap<>();
  private long sent = -1;
  private long lastNeededSent = -1;

  private volatile long committed = -1;
  private volatile long written = -1;
  private volatile long wanted = -1;
  private volatile long uncommittedBytes;
  private volatile long effectsIndex;
  private volatile LogCursor.Point point = LogCursor.Point.START;
  private volatile boolean ended;

  /**
   * Makes an epoch that has yet to {@link #begin}.
   *
   * @param onChange runs on any thread when it has opened, and when it has ended
   */
  LeaderEpoch(long number, RaftMember member, Runnable onChange) {
    this.number = number;
    this.member = member;
    this.onChange = onChange;
    term = member.term();
    pending = new PendingEntries(term, id);
  }

  void begin() {
    sender.start();
  }

  boolean isAuthorOf(Stamp stamp) {
    return stamp.term() == term && stamp.epoch() == id;
  }

  boolean hasOpened() {
    return committed >= 0;
  }

  boolean hasEnded() {
    return ended;
  }

  /** Whether the engine holds nothing of this epoch that is not committed. */
  boolean isClean() {
    return written <= committed;
  }

  /** The sequence of the entry with the newest record. */
  long written() {
    return written;
  }

  /** The log index of the newest committed entry that has effects, or else of the first. */
  long effectsIndex() {
    return effectsIndex;
  }

  long uncommittedBytes() {
    return uncommittedBytes;
  }

  /** The sequence of the entry whose commit a read that has just run must wait for. */
  long barrier() {
    long sequence = pending.openSequence();
    linger.noteBatch();
    // Records are sent only now, at the end of their batch, so that they share an entry with the
    // replies that wait for them.
    if (written > wanted) {
      want(written);
    }
    return sequence;
  }

  synchronized long append(byte[] record, int length) {
    long sequence = pending.add(record, length);
    written = sequence;
    uncommittedBytes += length;
    if (pending.hasClosed()) {
      LockSupport.unpark(sender);
    }
    return sequence;
  }

  /** Tells whether an entry is committed. If it is not, asking also causes it to be sent. */
  Durability durability(long sequence) {
    boolean over = ended;
    if (sequence <= committed) {
      return Durability.DURABLE;
    }
    if (over) {
      return Durability.LOST;
    }
    if (sequence > wanted) {
      want(sequence);
    }
    return Durability.PENDING;
  }

  void whenSettled(long sequence, Runnable signal) {
    synchronized (this) {
      if (durability(sequence) == Durability.PENDING) {
        signals.computeIfAbsent(sequence, unused -> new ArrayList<>()).add(signal);
        return;
      }
    }
    signal.run();
  }

  /** Gives the place in the log of the state as the engine has it now, once that is committed. */
  synchronized CompletableFuture<LogCursor.Point> mark() {
    CompletableFuture<LogCursor.Point> result = new CompletableFuture<>();
    long sequence = pending.closeOpen();
    whenSettled(
        sequence,
        () -> {
          if (committed == sequence) {
            result.complete(point);
          } else {
            result.completeExceptionally(new CancellationException("this replica lost the lead"));
          }
        });
    return result;
  }

  /** Waits until all that was executed or read is committed, and says whether it is. */
  boolean drain(long timeoutMillis) throws InterruptedException {
    CountDownLatch settled = new CountDownLatch(1);
    long sequence = barrier();
    whenSettled(sequence, settled::countDown);
    return settled.await(timeoutMillis, MILLISECONDS) && sequence <= committed;
  }

  void awaitCapacity() {
    if (uncommittedBytes > NodeBuffers.UNCOMMITTED_BYTES) {
      long deadlineNanos = System.nanoTime() + MILLISECONDS.toNanos(CAPACITY_TIMEOUT_MILLIS);
      while (uncommittedBytes > NodeBuffers.UNCOMMITTED_BYTES
          && !ended
          && deadlineNanos - System.nanoTime() > 0) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(1));
      }
    }
  }

  /** Whether holding writers back has not been enough, so that writes must be refused. */
  boolean isOverloaded() {
    return uncommittedBytes > NodeBuffers.MAX_UNCOMMITTED_BYTES;
  }

  /**
   * Notes a commit, and tells those who wait for it. Entries are committed one by one, in order.
   */
  void commit(ShardLogEntry entry, long index, LogCursor.Point reached) {
    long sequence = entry.stamp().sequence();
    List<Runnable> due;
    synchronized (this) {
      if (sequence == 0 || !entry.effects().isEmpty()) {
        effectsIndex = index;
      }
      point = reached;
      uncommittedBytes -= entry.effects().size();
      committed = sequence;
      linger.noteCommit(System.nanoTime(), wanted > sent);
      due = signals.remove(sequence);
    }
    LockSupport.unpark(sender);
    if (due != null) {
      due.forEach(Runnable::run);
    }
    if (sequence == 0) {
      onChange.run();
    }
  }

  /** Ends the epoch, and tells all who wait. Any thread may call, whatever locks it holds. */
  void end() {
    List<Runnable> due = new ArrayList<>();
    synchronized (this) {
      if (ended) {
        return;
      }
      ended = true;
      signals.values().forEach(due::addAll);
      signals.clear();
    }
    LockSupport.unpark(sender);
    due.forEach(Runnable::run);
    onChange.run();
  }

  /** Returns once it has ended and can submit nothing more. */
  void join() {
    RaftThreads.join(sender);
  }

  private synchronized void want(long sequence) {
    wanted = Math.max(wanted, sequence);
    LockSupport.unpark(sender);
  }

  private void send() {
    try {
      while (!ended) {
        long waitNanos = nanosUntilDue();
        if (waitNanos <= 0) {
          submit(take());
        } else {
          LockSupport.parkNanos(waitNanos);
        }
      }
    } finally {
      end();
    }
  }

  private synchronized long nanosUntilDue() {
    long underWay = sent - committed;
    long nowNanos = System.nanoTime();
    if (pending.hasClosed()) {
      return underWay < ENTRIES_UNDER_WAY ? 0 : UNTIL_WOKEN;
    }
    if (wanted > sent && committed >= lastNeededSent) {
      return linger.remainingNanos(nowNanos);
    }
    // A needed entry is not yet committed, or the followers have not heard that it is.
    boolean awaitsNews = wanted > committed || written == sent;
    return awaitsNews && underWay < FILLERS_UNDER_WAY
        ? (FILLER_NANOS << underWay) - linger.silenceNanos(nowNanos)
        : UNTIL_WOKEN;
  }

  private synchronized ShardLogEntry take() {
    sent++;
    if (wanted >= sent || pending.hasClosed()) {
      lastNeededSent = sent;
    }
    linger.noteSent(System.nanoTime());
    return pending.take();
  }

  private void submit(ShardLogEntry entry) {
    var unused =
        member
            .submit(Message.valueOf(entry.encode()))
            .whenComplete(
                (reply, failure) -> {
                  if (failure != null || !reply.isSuccess()) {
                    end();
                  }
                });
  }
}
