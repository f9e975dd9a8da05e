package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.timer.Alarm;
import dev.millrace.broker.internal.timer.Alarms;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What {@code CLIENT PAUSE} holds back. A held command counts as blocked, and runs when the pause
 * ends. Meanwhile no key changes by itself. Only the engine's holder may call.
 */
public final class ClientPause {
  private final EngineStatus status;
  private final Alarms alarms;
  private final Resumer resumer;
  private final Set<BlockedCall> held = new LinkedHashSet<>();
  private final Alarm ending =
      new Alarm() {
        @Override
        protected void fire(long dueNanos) {
          endAndRelease();
        }
      };

  /** The client on whose thread the held commands are being run, if they are. */
  private @Nullable Client releaser;

  private boolean holdsReads;
  private long endNanos;

  public ClientPause(EngineStatus status, Alarms alarms, Resumer resumer) {
    this.status = status;
    this.alarms = alarms;
    this.resumer = resumer;
  }

  /** A pause that is under way only gets longer or stricter. */
  public void begin(long millis, boolean readsToo) {
    status.setPaused(true);
    holdsReads |= readsToo;
    endNanos = Math.max(endNanos, alarms.nanosAfter(millis));
    alarms.schedule(ending, endNanos);
  }

  /** The held commands run after the present one. */
  public void end() {
    status.setPaused(false);
    holdsReads = false;
    endNanos = 0;
    alarms.cancel(ending);
    status.reviewJournal();
  }

  /** Ends the pause from outside any command, and runs the held ones. */
  public void endAndRelease() {
    end();
    releaseIfOver(null);
  }

  public boolean isActive() {
    return status.isPaused();
  }

  /** Whether every command is held back, and not only those that write. */
  public boolean holdsReads() {
    return holdsReads;
  }

  /** Holds the command back and returns true, unless the active pause lets it run. */
  public boolean hold(Call call) {
    Transaction transaction = Transaction.of(call.session());
    boolean holds =
        holdsReads
            || mayWrite(call)
            || (call.spec().has(Flag.RUNS_TRANSACTION)
                && transaction != null
                && transaction.calls().stream().anyMatch(ClientPause::mayWrite));
    if (holds) {
      call.suspend();
      BlockedCall wait = Objects.requireNonNull(BlockedCall.of(call.session()));
      held.add(wait);
      wait.onEnd = () -> held.remove(wait);
    }
    return holds;
  }

  /** Runs the held commands on this thread, which is that of {@code client} or else the timer's. */
  public void releaseIfOver(@Nullable Client client) {
    Client outerReleaser = releaser;
    releaser = outerReleaser == null ? client : outerReleaser;
    try {
      // A released command may begin the next pause, or end a client that is still held.
      while (!isActive() && !held.isEmpty()) {
        Call call = held.iterator().next().call;
        call.session().stopWaiting();
        resumer.dispatchAgain(call);
      }
    } finally {
      releaser = outerReleaser;
    }
  }

  /** The client whose thread is running the caller's command. */
  public Client threadOwner(Client caller) {
    return releaser == null ? caller : releaser;
  }

  private static boolean mayWrite(Call call) {
    return call.spec().handler().mayWrite(call);
  }
}
