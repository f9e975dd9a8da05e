package dev.millrace.broker.internal.stats;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;

/**
 * Decides which commands are timed.
 *
 * <p>Two readings of the clock cost a large part of a {@code GET}. So once a constant-time command
 * in its shortest form is frequent, one call is timed on behalf of many. The same goes for the
 * commands of a script, which is timed as a whole.
 */
public final class Stopwatch {
  private static final int CALLS_BEFORE_SAMPLING = 1024;
  private static final int CALLS_PER_SAMPLE = 64;

  /** Hears how long commands took. */
  @FunctionalInterface
  public interface Listener {
    /** The weight is the number of calls that this one stands for. */
    void timed(Call call, long nanos, int weight);
  }

  private Listener listener = (call, nanos, weight) -> {};
  private final CommandStats stats;
  private boolean timesEveryCall;

  public Stopwatch(CommandStats stats) {
    this.stats = stats;
  }

  public void listen(Listener listener) {
    this.listener = listener;
  }

  public void timeEveryCall(boolean everyCall) {
    timesEveryCall = everyCall;
  }

  /** Reports the duration of a call whose {@linkplain #weigh weight} is not zero. */
  public void record(Call call, long nanos, int weight) {
    listener.timed(call, nanos, weight);
  }

  /** How many calls this one stands for, or zero if it is not to be timed. */
  public int weigh(Call call) {
    CommandSpec spec = call.spec();
    if (timesEveryCall || !(call.isFromScript() || takesConstantTime(call))) {
      return 1;
    }
    long calls = stats.calls(spec);
    if (calls <= CALLS_BEFORE_SAMPLING) {
      return 1;
    }
    return calls % CALLS_PER_SAMPLE == 0 ? CALLS_PER_SAMPLE : 0;
  }

  private static boolean takesConstantTime(Call call) {
    CommandSpec spec = call.spec();
    return call.count() == Math.abs(spec.arity())
        && (spec.has(Flag.FAST) ? !spec.has(Flag.PUBSUB) : spec.has(Flag.CONSTANT_TIME));
  }
}
