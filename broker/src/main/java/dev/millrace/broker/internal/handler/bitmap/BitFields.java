package dev.millrace.broker.internal.handler.bitmap;

import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.handler.common.Keywords;
import dev.millrace.broker.internal.handler.string.SubstringCommands;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.Bitmap;
import java.util.ArrayList;
import java.util.List;

/** {@code BITFIELD} and {@code BITFIELD_RO}. Every step is checked before the first one runs. */
final class BitFields {
  private static final String BAD_TYPE =
      "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but"
          + " i64 is.";

  private enum Action {
    GET,
    SET,
    INCRBY
  }

  private enum Overflow {
    WRAP,
    SAT,
    FAIL
  }

  private record Type(boolean signed, int width) {
    static Type parse(byte[] text) {
      if (text.length == 0 || (text[0] != 'i' && text[0] != 'u')) {
        throw new ErrorReply(BAD_TYPE);
      }
      boolean signed = text[0] == 'i';
      long width = Longs.parse(text, 1, text.length - 1, BAD_TYPE);
      if (width < 1 || width > (signed ? Long.SIZE : Long.SIZE - 1)) {
        throw new ErrorReply(BAD_TYPE);
      }
      return new Type(signed, (int) width);
    }

    /** The number that the lowest bits stand for. */
    long wrap(long bits) {
      int unused = Long.SIZE - width;
      return signed ? bits << unused >> unused : bits << unused >>> unused;
    }

    long max() {
      return (1L << (signed ? width - 1 : width)) - 1;
    }

    long min() {
      return signed ? ~max() : 0;
    }
  }

  private record Step(Action action, Type type, long position, long operand, Overflow overflow) {
    /** Replies, and says whether the step counts as a change. */
    boolean run(Bitmap bitmap, boolean grown, ReplySink reply) {
      long old = type.wrap(bitmap.get(position, type.width));
      if (action == Action.GET) {
        reply.integer(old);
        return false;
      }
      long base = action == Action.SET ? 0 : old;
      long sum = base + operand;
      long updated = type.wrap(sum);
      boolean leavesLong = ((base ^ sum) & (operand ^ sum)) < 0;
      if (leavesLong || updated != sum) {
        if (overflow == Overflow.FAIL) {
          reply.nullBulk();
          return false;
        }
        if (overflow == Overflow.SAT) {
          // Redis reads a negative value for an unsigned field as a huge one.
          boolean tooHigh = operand > 0 || (action == Action.SET && !type.signed);
          updated = tooHigh ? type.max() : type.min();
        }
      }
      reply.integer(action == Action.SET ? old : updated);
      return bitmap.set(position, type.width, updated) || grown;
    }
  }

  private BitFields() {}

  static KeyUse keyUse(byte[][] args) {
    boolean writes = Keywords.isAmong(args, 2, "SET") || Keywords.isAmong(args, 2, "INCRBY");
    return writes ? KeyUse.READ_UPDATE : KeyUse.READ;
  }

  static void handle(Call call) {
    List<Step> steps = parse(call);
    long writtenBits = 0;
    for (Step step : steps) {
      if (step.action != Action.GET) {
        writtenBits = Math.max(writtenBits, step.position + step.type.width);
      }
    }
    if (writtenBits > 0 && !call.spec().has(WRITE)) {
      throw new ErrorReply("ERR BITFIELD_RO only supports the GET subcommand");
    }
    byte[] key = call.arg(1);
    Bitmap bitmap =
        new Bitmap(
            writtenBits > 0
                ? SubstringCommands.writable(call, Bitmap.bytesFor(writtenBits))
                : BitmapCommands.readOrEmpty(call, key));
    boolean grown = bitmap.growTo(writtenBits);
    boolean changed = false;
    call.reply().array(steps.size());
    for (Step step : steps) {
      changed |= step.run(bitmap, grown, call.reply());
    }
    if (changed) {
      call.db().announce(key, BitmapCommands.SETBIT);
    }
  }

  private static List<Step> parse(Call call) {
    List<Step> steps = new ArrayList<>();
    Overflow overflow = Overflow.WRAP;
    for (int i = 2; i < call.count(); i++) {
      if (call.is(i, "OVERFLOW", 1)) {
        overflow = call.keyword(++i, Overflow.values());
        if (overflow == null) {
          throw new ErrorReply("ERR Invalid OVERFLOW type specified");
        }
        continue;
      }
      Action action = call.keyword(i, Action.values());
      if (action == null || i + (action == Action.GET ? 2 : 3) >= call.count()) {
        throw ErrorReply.syntax();
      }
      Type type = Type.parse(call.arg(++i));
      byte[] offset = call.arg(++i);
      long position =
          offset.length > 0 && offset[0] == '#'
              ? BitmapCommands.position(call, offset, 1, type.width)
              : BitmapCommands.position(call, offset, 0, 1);
      long operand = action == Action.GET ? 0 : call.longArg(++i);
      steps.add(new Step(action, type, position, operand, overflow));
    }
    return steps;
  }
}
