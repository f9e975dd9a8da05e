package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.timer.Alarm;
import dev.millrace.broker.internal.timer.Alarms;

/** A command that waits before it runs. Only the engine's holder may call. */
public final class Delay {
  private final Call call;
  private final Alarms alarms;
  private final Resumer resumer;
  private final Alarm alarm =
      new Alarm() {
        @Override
        protected void fire(long dueNanos) {
          end();
        }
      };

  Delay(Call call, long millis, Alarms alarms, Resumer resumer) {
    this.call = call;
    this.alarms = alarms;
    this.resumer = resumer;
    call.suspend();
    alarms.scheduleAfter(alarm, millis);
  }

  /** False once the command has run, or its client has left. */
  public boolean isPending() {
    return call.isWaiting();
  }

  /** Runs the command now, if it is pending. No other command may be running. */
  public void end() {
    alarms.cancel(alarm);
    call.resume(unused -> resumer.dispatchAgain(call));
  }
}
