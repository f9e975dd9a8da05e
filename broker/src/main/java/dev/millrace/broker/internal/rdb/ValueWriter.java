package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.config.RdbFormat;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.types.HashValue;
import dev.millrace.broker.internal.types.ListValue;
import dev.millrace.broker.internal.types.SetValue;
import dev.millrace.broker.internal.types.SortedSetValue;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.stream.StreamValue;

/**
 * Writes each value in the oldest encoding that holds it. It only reads, so any thread may call.
 */
final class ValueWriter {
  static final long VALKEY_NO_DEADLINE = -1;

  private ValueWriter() {}

  static int typeOf(Value value, RdbFormat format) {
    if (value instanceof HashValue hash && hash.dueAtMillis() != HashValue.NO_DEADLINE) {
      return format == RdbFormat.VALKEY
          ? Code.VALKEY_HASH_WITH_DEADLINES
          : Code.HASH_WITH_DEADLINES;
    }
    if (value instanceof StreamValue stream) {
      return StreamWriter.typeOf(stream, format);
    }
    return switch (value.type().name()) {
      case "string" -> Code.STRING;
      case "list" -> Code.LIST;
      case "set" -> Code.SET;
      case "zset" -> Code.ZSET;
      case "hash" -> Code.HASH;
      case "queue" -> Code.MILLRACE_QUEUE;
      default -> throw new RdbException("RDB has no form for a " + value.type().name());
    };
  }

  static void write(Value value, int type, RdbOutput out) {
    if (value instanceof StringValue string) {
      out.string(string.array(), string.offset(), string.length());
    } else if (value instanceof ListValue list) {
      out.number(list.size());
      list.writeTo(out, End.LEFT, list.size());
    } else if (value instanceof SetValue set) {
      out.number(set.size());
      set.writeTo(out);
    } else if (value instanceof SortedSetValue set) {
      out.number(set.size());
      set.visit(
          0,
          set.size(),
          true,
          (member, score) ->
              out.string(member).littleEndian(Double.doubleToLongBits(score), Long.BYTES));
    } else if (value instanceof HashValue hash) {
      writeHash(hash, type, out);
    } else if (value instanceof StreamValue stream) {
      new StreamWriter(out, type, stream).write();
    } else {
      writeEffects(value, out);
    }
  }

  private static void writeHash(HashValue hash, int type, RdbOutput out) {
    long earliestMillis = hash.dueAtMillis();
    if (type == Code.HASH_WITH_DEADLINES) {
      out.littleEndian(earliestMillis, Long.BYTES);
    }
    out.number(hash.size());
    if (type == Code.HASH) {
      hash.writeTo(out, true, true);
      return;
    }
    hash.forEach(
        (field, value) -> {
          long millis = hash.deadlineMillis(field);
          boolean lasts = millis == HashValue.NO_DEADLINE;
          if (type == Code.HASH_WITH_DEADLINES) {
            out.number(lasts ? 0 : millis - earliestMillis + 1);
          }
          out.string(field).string(value);
          if (type == Code.VALKEY_HASH_WITH_DEADLINES) {
            out.littleEndian(lasts ? VALKEY_NO_DEADLINE : millis, Long.BYTES);
          }
        });
  }

  private static void writeEffects(Value value, RdbOutput out) {
    EffectWriter effect = new EffectWriter();
    Runnable endEffect =
        () -> {
          if (effect.length() > 0) {
            out.string(effect.buffer(), 0, effect.length());
            effect.dropFirst(effect.length());
          }
        };
    value.describe(
        operation -> {
          endEffect.run();
          return effect.putLong(operation);
        });
    endEffect.run();
    out.string(Bytes.EMPTY);
  }
}
