package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The jobs that one worker holds. Each is ready, in a {@link Lane}, or finished and not yet
 * acknowledged. Each {@link Feed}'s {@link Taker} brings them, and its {@link Keeper} sees them
 * off.
 */
final class Bench<T> {
  /** While more jobs are ready, verdicts wait this long to share a command. */
  private static final long LINGER_NANOS = MILLISECONDS.toNanos(1);

  /** A job that no handler has begun after this long is better off with another worker. */
  private static final long MAX_READY_NANOS = MILLISECONDS.toNanos(100);

  final List<Feed<T>> feeds;

  private final int concurrency;
  private final int batchSize;
  private final HandlerCalls<T> calls;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition emptier = lock.newCondition();

  private final Prefetch prefetch;
  private final Deque<Job<T>> ready = new ArrayDeque<>();
  private final Set<Lane<T>> lanes = new HashSet<>();
  private final Turns<T> turns;
  private int held;
  private volatile boolean closed;

  Bench(JobQueue<T> queue, WorkerSettings<T> settings, HandlerCalls<T> calls) {
    this.calls = calls;
    concurrency = settings.concurrency();
    batchSize = settings.batchSize();
    prefetch = new Prefetch(concurrency, settings.maxPrefetch());
    feeds = queue.keys().stream().map(key -> new Feed<>(queue, key, lock)).toList();
    turns = new Turns<>(feeds, settings.stall());
  }

  boolean isOpen() {
    return !closed;
  }

  /** Waits for the feed's turn to take, and returns for how many jobs; 0 once it is closed. */
  int awaitRoom(Feed<T> feed) {
    return locked(
        () -> {
          turns.ask(feed);
          shareRoom();
          while (!closed && feed.reserved == 0) {
            feed.granted.awaitUninterruptibly();
          }
          return closed ? 0 : feed.reserved;
        });
  }

  /** Takes in new jobs, and returns the lanes that the caller must start for them. */
  List<Lane<T>> receive(Feed<T> feed, List<Job<T>> jobs) {
    return locked(
        () -> {
          feed.reserved = 0;
          feed.held += jobs.size();
          held += jobs.size();
          ready.addAll(jobs);
          if (closed) {
            handBackReady();
          }
          List<Lane<T>> opened = new ArrayList<>();
          while (!ready.isEmpty() && lanes.size() < concurrency) {
            Lane<T> lane = new Lane<>(this, calls, nextBatch());
            lanes.add(lane);
            opened.add(lane);
          }
          shareRoom();
          return opened;
        });
  }

  /** Notes that the calling thread now runs the lane. False if its jobs have been handed back. */
  boolean begin(Lane<T> lane) {
    return locked(
        () -> {
          boolean waiting = lane.thread == null && lanes.contains(lane);
          if (waiting) {
            lane.thread = Thread.currentThread();
          }
          return waiting;
        });
  }

  /** Takes a lane's finished batch and gives it the next. False if there is none, and it ends. */
  boolean advance(Lane<T> lane, long startNanos, long endNanos, long payloadBytes) {
    lock.lock();
    try {
      // An interrupt was meant for the batch that has ended.
      Thread.interrupted();
      for (Job<T> job : lane.batch) {
        job.feed.finish(job, endNanos, ready.isEmpty());
      }
      prefetch.record(lane.batch.size(), endNanos - startNanos, payloadBytes);
      // The keeper checks too, but not while it waits for the broker, and leases lapse meanwhile.
      handBackIfStale(endNanos);
      boolean more = !ready.isEmpty();
      if (more) {
        lane.batch = nextBatch();
      } else {
        lanes.remove(lane);
        emptier.signalAll();
      }
      return more;
    } finally {
      lock.unlock();
    }
  }

  /** Sees off the jobs of a lane that stops early. Those without a verdict go back. */
  void end(Lane<T> lane) {
    runLocked(
        () -> {
          if (lanes.remove(lane)) {
            ready.addAll(lane.batch);
            lane.batch = List.of();
            handBackReady();
            emptier.signalAll();
          }
        });
  }

  /** Ends a lane, unless the executor has begun it. */
  void cancel(Lane<T> lane) {
    runLocked(
        () -> {
          if (lane.thread == null) {
            end(lane);
          }
        });
  }

  /** Ends the lanes that the executor had not begun at so many earlier calls. */
  void cancelWaitingLanes(int checks) {
    runLocked(
        () -> {
          for (Lane<T> lane : lanes.stream().filter(each -> each.thread == null).toList()) {
            if (lane.checksWaited++ >= checks) {
              end(lane);
            }
          }
        });
  }

  /**
   * The feed's jobs that have a verdict; none if there is none within about the given time. Of many
   * feeds, those that hold no job wait longer.
   */
  @SuppressWarnings("WaitNotInLoop") // An early return only makes a smaller batch.
  List<Job<T>> awaitFinished(Feed<T> feed, long nanos, long idleNanos) throws InterruptedException {
    lock.lock();
    try {
      if (feed.finished.isEmpty()) {
        long unused =
            feed.verdicts.awaitNanos(feeds.size() > 1 && feed.held == 0 ? idleNanos : nanos);
      }
      if (!ready.isEmpty() && feed.finished.size() < JobQueue.MAX_BATCH) {
        long unused = feed.verdicts.awaitNanos(LINGER_NANOS);
      }
      handBackIfStale(System.nanoTime());
      // Room also comes free as time passes, when another feed stalls.
      shareRoom();
      List<Job<T>> jobs = feed.finished;
      feed.finished = new ArrayList<>();
      return jobs;
    } finally {
      lock.unlock();
    }
  }

  /** Forgets so many finished jobs, whose verdicts the broker has. */
  void release(Feed<T> feed, int jobs) {
    runLocked(
        () -> {
          held -= jobs;
          feed.confirm(jobs);
          shareRoom();
          emptier.signalAll();
        });
  }

  /** The jobs in lanes that were taken before this time, and are not lost. */
  List<Job<T>> runningSince(long nanos) {
    return locked(
        () ->
            lanes.stream()
                .flatMap(lane -> lane.batch.stream())
                .filter(job -> job.takenNanos - nanos < 0 && !job.isLost())
                .toList());
  }

  /** Marks the jobs as lost, and interrupts each handler that has no other. */
  void lose(List<Job<T>> jobs) {
    runLocked(
        () -> {
          List<Lane<T>> alive = lanes.stream().filter(lane -> !lane.isLost()).toList();
          jobs.forEach(Job::markLost);
          for (Lane<T> lane : alive) {
            if (lane.thread != null && lane.isLost()) {
              lane.thread.interrupt();
            }
          }
        });
  }

  /** Takes in no more jobs, and hands back those that no handler has begun. */
  void close() {
    runLocked(
        () -> {
          closed = true;
          handBackReady();
          feeds.forEach(feed -> feed.granted.signal());
        });
  }

  /** Takes their jobs from all handlers. */
  void abandon() {
    cancelWaitingLanes(0);
    lose(runningSince(System.nanoTime() + 1));
  }

  boolean awaitHandlers(Duration patience) {
    return await(lanes::isEmpty, patience);
  }

  boolean awaitAcknowledgements(Duration patience) {
    return await(() -> held == 0, patience);
  }

  boolean isHandlerThread() {
    return locked(
        () -> lanes.stream().anyMatch(lane -> Thread.currentThread().equals(lane.thread)));
  }

  private void shareRoom() {
    // A running batch has no room for more, however small it is.
    long unfilled =
        batchSize == 1 ? 0 : lanes.stream().mapToLong(lane -> batchSize - lane.batch.size()).sum();
    long capacity = (long) concurrency * batchSize + prefetch.jobs();
    turns.grant(capacity, capacity - held - unfilled, prefetch.jobs() / 4 + 1);
  }

  private List<Job<T>> nextBatch() {
    if (batchSize == 1) {
      return List.of(ready.remove());
    }
    List<Job<T>> batch = new ArrayList<>();
    while (batch.size() < batchSize && !ready.isEmpty()) {
      batch.add(ready.remove());
    }
    return List.copyOf(batch);
  }

  private void handBackIfStale(long nowNanos) {
    Job<T> oldest = ready.peek();
    if (oldest != null && nowNanos - oldest.takenNanos > MAX_READY_NANOS) {
      handBackReady();
    }
  }

  private void handBackReady() {
    long nowNanos = System.nanoTime();
    for (Job<T> job : ready) {
      job.snooze(Duration.ZERO);
      job.feed.finish(job, nowNanos, true);
    }
    ready.clear();
    prefetch.reset();
  }

  private boolean await(BooleanSupplier done, Duration patience) {
    lock.lock();
    try {
      long leftNanos = NANOSECONDS.convert(patience);
      while (!done.getAsBoolean() && leftNanos > 0) {
        leftNanos = emptier.awaitNanos(leftNanos);
      }
      return done.getAsBoolean();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } finally {
      lock.unlock();
    }
  }

  private <R> R locked(Supplier<R> action) {
    lock.lock();
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  private void runLocked(Runnable action) {
    locked(
        () -> {
          action.run();
          return true;
        });
  }
}
