package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The jobs that one worker holds. Each is ready, in a {@link Lane}, or finished and not yet
 * acknowledged. The {@link Taker} brings them, and the {@link Keeper} sees them off.
 */
final class Bench<T> {
  /** While more jobs are ready, verdicts wait this long to share a command. */
  private static final long LINGER_NANOS = MILLISECONDS.toNanos(1);

  /** A job that no handler has begun after this long is better off with another worker. */
  private static final long MAX_READY_NANOS = MILLISECONDS.toNanos(100);

  private final int concurrency;
  private final int batchSize;
  private final BatchHandler<T> handler;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition room = lock.newCondition();
  private final Condition verdicts = lock.newCondition();
  private final Condition emptier = lock.newCondition();

  private final Prefetch prefetch;
  private final Deque<Job<T>> ready = new ArrayDeque<>();
  private final Set<Lane<T>> lanes = new HashSet<>();
  private List<Job<T>> finished = new ArrayList<>();
  private int held;
  private boolean closed;

  Bench(int concurrency, int batchSize, int maxPrefetch, BatchHandler<T> handler) {
    this.concurrency = concurrency;
    this.batchSize = batchSize;
    this.handler = handler;
    this.prefetch = new Prefetch(concurrency, maxPrefetch);
  }

  /** Waits until a take is worthwhile, and returns for how many jobs. Empty once it is closed. */
  OptionalInt awaitRoom() {
    return locked(
        () -> {
          while (!closed && freeJobs() <= prefetch.jobs() / 4) {
            room.awaitUninterruptibly();
          }
          return closed
              ? OptionalInt.empty()
              : OptionalInt.of((int) Math.min(freeJobs(), JobQueue.MAX_BATCH));
        });
  }

  /** Takes in new jobs, and returns the lanes that the caller must start for them. */
  List<Lane<T>> receive(List<Job<T>> jobs) {
    return locked(
        () -> {
          held += jobs.size();
          ready.addAll(jobs);
          if (closed) {
            handBackReady();
          }
          List<Lane<T>> opened = new ArrayList<>();
          while (!ready.isEmpty() && lanes.size() < concurrency) {
            Lane<T> lane = new Lane<>(this, handler, nextBatch());
            lanes.add(lane);
            opened.add(lane);
          }
          return opened;
        });
  }

  /** Notes that the calling thread now runs the lane. */
  void begin(Lane<T> lane) {
    runLocked(() -> lane.thread = Thread.currentThread());
  }

  /** Takes a lane's finished batch and gives it the next. False if there is none, and it ends. */
  boolean advance(Lane<T> lane, long startNanos, long endNanos, long payloadBytes) {
    lock.lock();
    try {
      // An interrupt was meant for the batch that has ended.
      Thread.interrupted();
      boolean wasEmpty = finished.isEmpty();
      for (Job<T> job : lane.batch) {
        finished.add(job);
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
      if (wasEmpty || !more || finished.size() == JobQueue.MAX_BATCH) {
        verdicts.signal();
      }
      return more;
    } finally {
      lock.unlock();
    }
  }

  /** Hands back the jobs of a lane that could not be started. */
  void cancel(Lane<T> lane) {
    runLocked(
        () -> {
          lanes.remove(lane);
          ready.addAll(lane.batch);
          handBackReady();
          emptier.signalAll();
        });
  }

  /** The jobs that have a verdict; none if there is none within about the given time. */
  @SuppressWarnings("WaitNotInLoop") // An early return only makes a smaller batch.
  List<Job<T>> awaitFinished(long nanos) throws InterruptedException {
    lock.lock();
    try {
      if (finished.isEmpty()) {
        long unused = verdicts.awaitNanos(nanos);
      }
      if (!ready.isEmpty() && finished.size() < JobQueue.MAX_BATCH) {
        long unused = verdicts.awaitNanos(LINGER_NANOS);
      }
      handBackIfStale(System.nanoTime());
      List<Job<T>> jobs = finished;
      finished = new ArrayList<>();
      return jobs;
    } finally {
      lock.unlock();
    }
  }

  /** Forgets so many finished jobs, whose verdicts the broker has. */
  void release(int jobs) {
    runLocked(
        () -> {
          held -= jobs;
          room.signal();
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
          room.signal();
        });
  }

  void abandon() {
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

  /** A running batch has no room for more, however small it is. */
  private long freeJobs() {
    long unfilled =
        batchSize == 1 ? 0 : lanes.stream().mapToLong(lane -> batchSize - lane.batch.size()).sum();
    return (long) concurrency * batchSize + prefetch.jobs() - held - unfilled;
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
    ready.forEach(job -> job.snooze(Duration.ZERO));
    finished.addAll(ready);
    ready.clear();
    prefetch.reset();
    verdicts.signal();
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
