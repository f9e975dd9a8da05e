package dev.millrace.broker.internal.handler.string;

import dev.millrace.broker.internal.bytes.ExtendedFloat;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;

/** Reads and stores the number at a command's first argument. A missing key reads as zero. */
final class Counters {
  static final Event INCRBY = new Event(NotifyFlag.STRING, "incrby");
  static final Event INCRBYFLOAT = new Event(NotifyFlag.STRING, "incrbyfloat");

  private Counters() {}

  static long readLong(Call call) {
    StringValue value = call.db().lookup(call.arg(1), StringValue.TYPE);
    return value == null
        ? 0
        : Longs.parse(value.array(), value.offset(), value.length(), ErrorReply.NOT_AN_INTEGER);
  }

  static ExtendedFloat readFloat(Call call) {
    StringValue value = call.db().lookup(call.arg(1), StringValue.TYPE);
    return value == null
        ? ExtendedFloat.ZERO
        : ExtendedFloat.parse(value.toBytes(), ErrorReply.NOT_A_FLOAT);
  }

  static void store(Call call, byte[] number, Event event) {
    call.db().updateString(call.arg(1), number);
    call.db().announce(call.arg(1), event);
  }
}
