package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.ObjIntConsumer;

/** Blocks a command until enough other replicas hold the writes before it. */
public final class ReplicaWait extends Alarm {
  private static final long MAX_PAUSE_MILLIS = 50;

  private final Call call;
  private final long wanted;
  private final IntSupplier holders;
  private final Consumer<ReplySink> reply;
  private long pauseMillis;

  private ReplicaWait(Call call, long wanted, IntSupplier holders, Consumer<ReplySink> reply) {
    this.call = call;
    this.wanted = wanted;
    this.holders = holders;
    this.reply = reply;
  }

  /** Ends the handler. The reply is given their number, when it suffices or time runs out. */
  public static void begin(
      Call call, long wanted, long timeoutMillis, ObjIntConsumer<ReplySink> replyWithCount) {
    Replication replication = call.engine().journal().replication();
    IntSupplier holders = replication == null ? () -> 0 : replication.countHolders();
    Consumer<ReplySink> reply = sink -> replyWithCount.accept(sink, holders.getAsInt());
    if (holders.getAsInt() >= wanted) {
      reply.accept(call.reply());
      return;
    }
    call.block(Blocking.onNoKey(reply), List.of(), timeoutMillis);
    if (replication != null) {
      new ReplicaWait(call, wanted, holders, reply).lookAgainSoon();
    }
  }

  @Override
  void ring(long dueNanos) {
    Wait wait = call.session().wait;
    if (wait == null || wait.call != call) {
      return;
    }
    if (holders.getAsInt() >= wanted) {
      call.resume(reply);
    } else {
      lookAgainSoon();
    }
  }

  private void lookAgainSoon() {
    pauseMillis = Math.min(pauseMillis + 1, MAX_PAUSE_MILLIS);
    Waits waits = call.engine().waits;
    waits.schedule(this, waits.nanosAfter(pauseMillis));
  }
}
