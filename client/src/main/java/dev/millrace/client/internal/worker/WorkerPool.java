package dev.millrace.client.internal.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.client.internal.support.Batches;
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
 * The jobs that one worker holds. Each is ready for a handler, running in a {@link HandlerLoop}, or
 * finished and not yet acknowledged. Each partition's {@link Fetcher} adds jobs to the pool, and
 * its {@link Acknowledger} removes them. The pool's <i>room</i> is how many more jobs it may hold.
 * One lock guards all of it, so any thread may call.
 */
final class WorkerPool {
  /** While more jobs are ready, verdicts wait this long to share a command. */
  private static final long LINGER_NANOS = MILLISECONDS.toNanos(1);

  /** A job that no handler has begun after this long is better off with another worker. */
  private static final long MAX_READY_NANOS = MILLISECONDS.toNanos(100);

  final List<PartitionState> partitions;

  private final int concurrency;
  private final int batchSize;
  private final HandlerInvoker invoker;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition drained = lock.newCondition();

  private final Prefetch prefetch;
  private final Deque<Delivery> ready = new ArrayDeque<>();
  private final Set<HandlerLoop> loops = new HashSet<>();
  private final CapacityAllocator allocator;
  private int held;
  private volatile boolean closed;

  WorkerPool(JobSource queue, WorkerSettings settings, HandlerInvoker invoker) {
    this.invoker = invoker;
    concurrency = settings.concurrency();
    batchSize = settings.batchSize();
    prefetch = new Prefetch(concurrency, settings.maxPrefetch());
    partitions = queue.keys().stream().map(key -> new PartitionState(queue, key, lock)).toList();
    allocator = new CapacityAllocator(partitions, settings.stall());
  }

  boolean isOpen() {
    return !closed;
  }

  /** Waits for the partition's turn to take, and returns for how many jobs; 0 once it is closed. */
  int awaitRoom(PartitionState partition) {
    return locked(
        () -> {
          allocator.ask(partition);
          shareRoom();
          while (!closed && partition.reserved == 0) {
            partition.granted.awaitUninterruptibly();
          }
          return closed ? 0 : partition.reserved;
        });
  }

  /** Takes in new jobs, and returns the loops that the caller must start for them. */
  List<HandlerLoop> receive(PartitionState partition, List<Delivery> jobs) {
    return locked(
        () -> {
          partition.reserved = 0;
          partition.held += jobs.size();
          held += jobs.size();
          ready.addAll(jobs);
          if (closed) {
            handBackReady();
          }
          List<HandlerLoop> opened = new ArrayList<>();
          while (!ready.isEmpty() && loops.size() < concurrency) {
            HandlerLoop loop = new HandlerLoop(this, invoker, nextBatch());
            loops.add(loop);
            opened.add(loop);
          }
          shareRoom();
          return opened;
        });
  }

  /** Notes that the calling thread now runs the loop. False if its jobs have been handed back. */
  boolean begin(HandlerLoop loop) {
    return locked(
        () -> {
          boolean waiting = loop.thread == null && loops.contains(loop);
          if (waiting) {
            loop.thread = Thread.currentThread();
          }
          return waiting;
        });
  }

  /** Takes a loop's finished batch and gives it the next. False if there is none, and it ends. */
  boolean advance(HandlerLoop loop, long startNanos, long endNanos, long payloadBytes) {
    lock.lock();
    try {
      // An interrupt was meant for the batch that has ended.
      Thread.interrupted();
      for (Delivery job : loop.batch) {
        job.partition.finish(job, endNanos, ready.isEmpty());
      }
      prefetch.record(loop.batch.size(), endNanos - startNanos, payloadBytes);
      // The acknowledger checks too, but not while it waits for the broker, and leases lapse
      // meanwhile.
      handBackIfStale(endNanos);
      boolean more = !ready.isEmpty();
      if (more) {
        loop.batch = nextBatch();
      } else {
        loops.remove(loop);
        drained.signalAll();
      }
      return more;
    } finally {
      lock.unlock();
    }
  }

  /** Finishes the jobs of a loop that stops early. Those without a verdict return to the queue. */
  void end(HandlerLoop loop) {
    runLocked(
        () -> {
          if (loops.remove(loop)) {
            ready.addAll(loop.batch);
            loop.batch = List.of();
            handBackReady();
            drained.signalAll();
          }
        });
  }

  /** Ends a loop, unless the executor has begun it. */
  void cancel(HandlerLoop loop) {
    runLocked(
        () -> {
          if (loop.thread == null) {
            end(loop);
          }
        });
  }

  /** Ends the loops that this many earlier calls have also found waiting in the executor. */
  void cancelWaitingLoops(int checks) {
    runLocked(
        () -> {
          for (HandlerLoop loop : loops.stream().filter(each -> each.thread == null).toList()) {
            if (loop.checksWaited++ >= checks) {
              end(loop);
            }
          }
        });
  }

  /**
   * Removes and returns the partition's jobs that have a verdict. If there is none, it waits for
   * about {@code nanos}, or for {@code idleNanos} if the partition is one of several and holds no
   * job.
   */
  @SuppressWarnings("WaitNotInLoop") // An early return only makes a smaller batch.
  List<Delivery> awaitFinished(PartitionState partition, long nanos, long idleNanos)
      throws InterruptedException {
    lock.lock();
    try {
      if (partition.finished.isEmpty()) {
        long unused =
            partition.verdicts.awaitNanos(
                partitions.size() > 1 && partition.held == 0 ? idleNanos : nanos);
      }
      if (!ready.isEmpty() && partition.finished.size() < Batches.MAX_JOBS) {
        long unused = partition.verdicts.awaitNanos(LINGER_NANOS);
      }
      handBackIfStale(System.nanoTime());
      // Room also comes free as time passes, when another partition stalls.
      shareRoom();
      List<Delivery> jobs = partition.finished;
      partition.finished = new ArrayList<>();
      return jobs;
    } finally {
      lock.unlock();
    }
  }

  /** Forgets so many finished jobs, whose verdicts the broker has. */
  void release(PartitionState partition, int jobs) {
    runLocked(
        () -> {
          held -= jobs;
          partition.confirm(jobs);
          shareRoom();
          drained.signalAll();
        });
  }

  /** The jobs in loops that were taken before this time, and are not lost. */
  List<Delivery> runningSince(long nanos) {
    return locked(
        () ->
            loops.stream()
                .flatMap(loop -> loop.batch.stream())
                .filter(job -> job.takenNanos - nanos < 0 && !job.isLost())
                .toList());
  }

  /** Marks the jobs as lost, and interrupts each handler whose jobs are now all lost. */
  void lose(List<Delivery> jobs) {
    runLocked(
        () -> {
          List<HandlerLoop> alive = loops.stream().filter(loop -> !loop.isLost()).toList();
          jobs.forEach(Delivery::markLost);
          for (HandlerLoop loop : alive) {
            if (loop.thread != null && loop.isLost()) {
              loop.thread.interrupt();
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
          partitions.forEach(partition -> partition.granted.signal());
        });
  }

  /** Marks every running job as lost, which interrupts its handler. */
  void abandon() {
    cancelWaitingLoops(0);
    lose(runningSince(System.nanoTime() + 1));
  }

  boolean awaitHandlers(Duration timeout) {
    return await(loops::isEmpty, timeout);
  }

  boolean awaitAcknowledgements(Duration timeout) {
    return await(() -> held == 0, timeout);
  }

  boolean isHandlerThread() {
    return locked(
        () -> loops.stream().anyMatch(loop -> Thread.currentThread().equals(loop.thread)));
  }

  private void shareRoom() {
    // A running batch cannot grow, so it counts as a full one.
    long unfilled =
        batchSize == 1 ? 0 : loops.stream().mapToLong(loop -> batchSize - loop.batch.size()).sum();
    long capacity = (long) concurrency * batchSize + prefetch.jobs();
    allocator.grant(capacity, capacity - held - unfilled, prefetch.jobs() / 4 + 1);
  }

  private List<Delivery> nextBatch() {
    if (batchSize == 1) {
      return List.of(ready.remove());
    }
    List<Delivery> batch = new ArrayList<>();
    while (batch.size() < batchSize && !ready.isEmpty()) {
      batch.add(ready.remove());
    }
    return List.copyOf(batch);
  }

  private void handBackIfStale(long nowNanos) {
    Delivery oldest = ready.peek();
    if (oldest != null && nowNanos - oldest.takenNanos > MAX_READY_NANOS) {
      handBackReady();
    }
  }

  private void handBackReady() {
    long nowNanos = System.nanoTime();
    for (Delivery job : ready) {
      job.snooze(Duration.ZERO);
      job.partition.finish(job, nowNanos, true);
    }
    ready.clear();
    prefetch.reset();
  }

  private boolean await(BooleanSupplier done, Duration timeout) {
    lock.lock();
    try {
      long leftNanos = NANOSECONDS.convert(timeout);
      while (!done.getAsBoolean() && leftNanos > 0) {
        leftNanos = drained.awaitNanos(leftNanos);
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
