package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.timer.TimerQueue;

/** An intercepted command that waits before it runs. Only the engine's holder may call. */
public final class Delay {
  private final Call call;
  private final Alarm alarm =
      new Alarm() {
        @Override
        void ring(long dueNanos) {
          end();
        }
      };

  Delay(Call call, long millis) {
    this.call = call;
    call.suspend();
    Waits waits = call.engine().waits;
    waits.schedule(alarm, waits.nanosAfter(millis));
  }

  /** False once the command has run, or its client has left. */
  public boolean isPending() {
    Wait wait = call.session().wait;
    return wait != null && wait.call == call;
  }

  /** Runs the command now, if it is pending. No other command may be running. */
  public void end() {
    call.engine().waits.schedule(alarm, TimerQueue.NEVER);
    call.resume(unused -> call.engine().dispatcher().dispatch(call.session(), call.args()));
  }
}
