package dev.millrace.cluster.ratis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.cluster.thread.RaftThreads;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Makes sure that a member which has begun to close also ends, whoever closes it.
 *
 * <p>Ratis waits until the committed entries are applied. If anything fails meanwhile, its applying
 * thread spins for ever, and the state machine is not told. That usually happens to a leader whose
 * disk fails, as Ratis closes the log under that thread. So this class stops the thread. No entry
 * is lost, because the next start replays them.
 *
 * <p>It can go when a failure ends the applying thread of a closing member. {@code
 * MemberFailureTest} then passes without it.
 */
public final class CloseWatch implements AutoCloseable {
  private static final long PERIOD_MILLIS = 250;

  /** Completes with a description once a member has been closing for too long all the same. */
  public final CompletableFuture<String> stuck = new CompletableFuture<>();

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> RaftThreads.daemon("closes", work));
  private final Collection<DurableMachine> machines;
  private final Duration timeout;

  /**
   * How long each member has been closing. It is counted in rounds, so that a pause of the process
   * does not count.
   */
  private Map<DurableMachine, Long> closingMillis = Map.of();

  /** Watches whichever machines the collection holds at the time. */
  public CloseWatch(Collection<DurableMachine> machines, Duration timeout) {
    this.machines = machines;
    this.timeout = timeout;
    var unused = timer.scheduleWithFixedDelay(this::look, 0, PERIOD_MILLIS, MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdown();
  }

  private void look() {
    Map<DurableMachine, Long> closing = new HashMap<>();
    for (DurableMachine machine : machines) {
      if (machine.isClosing()) {
        long millis = closingMillis.getOrDefault(machine, 0L);
        closing.put(machine, millis + PERIOD_MILLIS);
        if (millis >= timeout.toMillis()) {
          stuck.complete(
              "The member in %s has not closed within %d s"
                  .formatted(machine.root(), timeout.toSeconds()));
        }
        RatisInternals.stopApplying(machine.division());
      }
    }
    closingMillis = closing;
  }
}
