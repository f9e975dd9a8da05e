package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.timer.Alarm;
import dev.millrace.broker.internal.timer.Alarms;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Blocks a command until enough other replicas hold the writes before it. */
public final class ReplicaWait extends Alarm {
  private static final long MAX_PAUSE_MILLIS = 50;

  private final Call call;
  private final Alarms alarms;
  private final long wanted;
  private final IntSupplier holders;
  private final Consumer<ReplySink> reply;
  private long pauseMillis;

  private ReplicaWait(
      Call call, Alarms alarms, long wanted, IntSupplier holders, Consumer<ReplySink> reply) {
    this.call = call;
    this.alarms = alarms;
    this.wanted = wanted;
    this.holders = holders;
    this.reply = reply;
  }

  /**
   * Ends the handler. It replies with the number of replicas that hold the writes, once that is
   * enough or the time is up.
   */
  public static void begin(
      Call call,
      @Nullable Replication replication,
      Alarms alarms,
      long wanted,
      long timeoutMillis,
      ObjIntConsumer<ReplySink> replyWithCount) {
    IntSupplier holders = replication == null ? () -> 0 : replication.countHolders();
    Consumer<ReplySink> reply = sink -> replyWithCount.accept(sink, holders.getAsInt());
    if (holders.getAsInt() >= wanted) {
      reply.accept(call.reply());
      return;
    }
    call.block(Blocking.onNoKey(reply), List.of(), timeoutMillis);
    if (replication != null) {
      new ReplicaWait(call, alarms, wanted, holders, reply).pollAgainSoon();
    }
  }

  @Override
  protected void fire(long dueNanos) {
    if (!call.isWaiting()) {
      return;
    }
    if (holders.getAsInt() >= wanted) {
      call.resume(reply);
    } else {
      pollAgainSoon();
    }
  }

  private void pollAgainSoon() {
    pauseMillis = Math.min(pauseMillis + 1, MAX_PAUSE_MILLIS);
    alarms.scheduleAfter(this, pauseMillis);
  }
}
