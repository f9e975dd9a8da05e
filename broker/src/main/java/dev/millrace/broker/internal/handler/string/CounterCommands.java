package dev.millrace.broker.internal.handler.string;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.ExtendedFloat;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;

/** Strings as numbers. */
public final class CounterCommands {
  private CounterCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family strings = engine.commands().family(Group.STRING);
    List<Declaration> counters =
        List.of(
            strings
                .add("INCR", 2, call -> add(call, 1))
                .syntax("key")
                .summary("Adds one to a counter, which starts at zero."),
            strings
                .add("DECR", 2, call -> add(call, -1))
                .syntax("key")
                .summary("Takes one from a counter, which starts at zero."),
            strings
                .add("INCRBY", 3, call -> add(call, call.longArg(2)))
                .syntax("key increment:int")
                .summary("Adds a whole number to a counter."),
            strings
                .add("DECRBY", 3, CounterCommands::subtract)
                .syntax("key decrement:int")
                .summary("Takes a whole number from a counter."),
            strings
                .add("INCRBYFLOAT", 3, CounterCommands::addFloat)
                .syntax("key increment:double")
                .summary("Adds a fractional number to a counter."),
            strings
                .add("INCREX", -2, call -> new BoundedIncrement(call).run())
                .syntax(
                    "key [BYFLOAT increment:double|BYINT increment:int] [SATURATE]"
                        + " [LBOUND lowerbound:int] [UBOUND upperbound:int] ["
                        + Expiry.SYNTAX
                        + "|PERSIST] [ENX]")
                .summary("Adds to a counter within bounds, and may change its deadline."));
    counters.forEach(counter -> counter.flags(WRITE, DENYOOM, FAST).key(KeyUse.READ_UPDATE));
  }

  private static void subtract(Call call) {
    long decrement = call.longArg(2);
    if (decrement == Long.MIN_VALUE) {
      throw new ErrorReply("ERR decrement would overflow");
    }
    add(call, -decrement);
  }

  private static void add(Call call, long increment) {
    long sum = Longs.addExact(Counters.readLong(call), increment);
    Counters.store(call, Longs.format(sum), Counters.INCRBY);
    call.reply().integer(sum);
  }

  private static void addFloat(Call call) {
    ExtendedFloat value = Counters.readFloat(call);
    byte[] sum =
        value.incrementBy(ExtendedFloat.parse(call.arg(2), ErrorReply.NOT_A_FLOAT)).format();
    Counters.store(call, sum, Counters.INCRBYFLOAT);
    call.reply().bulk(sum);
  }
}
