package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What {@code CLIENT PAUSE} holds back. A held command counts as blocked, and runs when the pause
 * ends. Meanwhile no key changes by itself. Only the engine's holder may call.
 */
public final class Pause {
  private final Engine engine;
  private final Set<Wait> held = new LinkedHashSet<>();
  private final Alarm ending =
      new Alarm() {
        @Override
        void ring(long dueNanos) {
          endAndRelease();
        }
      };
  private @Nullable Client releaser;
  private boolean active;
  private boolean holdsReads;
  private long endNanos;

  Pause(Engine engine) {
    this.engine = engine;
  }

  /** A pause that is under way only gets longer or stricter. */
  public void begin(long millis, boolean readsToo) {
    active = true;
    holdsReads |= readsToo;
    endNanos = Math.max(endNanos, engine.waits.nanosAfter(millis));
    engine.waits.schedule(ending, endNanos);
  }

  /** The held commands run after the present one. */
  public void end() {
    active = false;
    holdsReads = false;
    endNanos = 0;
    engine.waits.schedule(ending, TimerQueue.NEVER);
    engine.reviewJournal();
  }

  /** Ends the pause from outside any command, and runs the held ones. */
  public void endAndRelease() {
    end();
    releaseIfOver(null);
  }

  public boolean isActive() {
    return active;
  }

  /** Holds the command back and returns true, unless the active pause lets it run. */
  boolean hold(Call call, boolean isExec) {
    Transaction transaction = call.session().transaction();
    boolean holds =
        holdsReads
            || mayWrite(call)
            || (isExec
                && transaction != null
                && transaction.calls().stream().anyMatch(Pause::mayWrite));
    if (holds) {
      call.suspend();
      held.add(Objects.requireNonNull(call.session().wait));
    }
    return holds;
  }

  void forget(Wait wait) {
    if (!held.isEmpty()) {
      held.remove(wait);
    }
  }

  /** Runs the held commands on this thread, which is that of {@code client} or else the timer's. */
  void releaseIfOver(@Nullable Client client) {
    Client outerReleaser = releaser;
    releaser = outerReleaser == null ? client : outerReleaser;
    try {
      // A released command may begin the next pause, or end a client that is still held.
      while (!active && !held.isEmpty()) {
        Call call = held.iterator().next().call;
        call.session().stopWaiting();
        engine.dispatcher().dispatch(call.session(), call.args());
      }
    } finally {
      releaser = outerReleaser;
    }
  }

  /** The client whose thread is running the caller's command. */
  Client threadOwner(Client caller) {
    return releaser == null ? caller : releaser;
  }

  private static boolean mayWrite(Call call) {
    return call.spec().handler().mayWrite(call);
  }
}
