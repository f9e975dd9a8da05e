package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.QueueRestorer;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.BulkLoader;
import dev.millrace.broker.internal.types.HashValue;
import dev.millrace.broker.internal.types.ListValue;
import dev.millrace.broker.internal.types.SetValue;
import dev.millrace.broker.internal.types.SortedSetValue;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/**
 * Reads a value of any encoding. It is built apart from the keyspace, so a failure leaves nothing.
 */
final class ValueReader {
  private static final long MAX_FIELD_DEADLINE_MILLIS = (1L << 48) - 1;
  private static final int DEADLINE_BYTES = Heap.objectBytes(32);
  private static final int PLAIN_NODE = 1;
  private static final int PACKED_NODE = 2;

  private final RdbInput in;
  private final int version;
  private final Database database;
  private final long roomBytes;
  private long deadlineBytes;
  private Consumer<Value> spiller = value -> {};

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Deadline(byte[] field, long millis) {}

  ValueReader(RdbInput in, int version, Database database, long roomBytes) {
    this.roomBytes = roomBytes;
    in.limitMemory(() -> roomBytes);
    this.in = in;
    this.version = version;
    this.database = database;
  }

  /** Offers a value that is being built to an action between its parts. It returns this reader. */
  ValueReader spillingWith(Consumer<Value> action) {
    spiller = action;
    return this;
  }

  Value read(int type) {
    if (version == Code.VERSION_VALKEY_9 && type > Code.VALKEY_HASH_WITH_DEADLINES) {
      throw unknown(type);
    }
    return switch (type) {
      case Code.STRING -> new StringValue(in.string());
      case Code.LIST, Code.LIST_ZIPLIST, Code.LIST_OF_ZIPLISTS, Code.LIST_OF_LISTPACKS ->
          list(type);
      case Code.SET, Code.SET_INTSET, Code.SET_LISTPACK -> set(type);
      case Code.ZSET, Code.ZSET_TEXT_SCORES, Code.ZSET_ZIPLIST, Code.ZSET_LISTPACK ->
          sortedSet(type);
      case Code.HASH, Code.HASH_ZIPLIST, Code.HASH_LISTPACK -> hash(type);
      case Code.HASH_WITH_DEADLINES,
          Code.HASH_LISTPACK_WITH_DEADLINES,
          Code.VALKEY_HASH_WITH_DEADLINES ->
          hashWithDeadlines(type);
      case Code.STREAM,
          Code.STREAM_WITH_HISTORY,
          Code.STREAM_WITH_ACTIVE_TIMES,
          Code.STREAM_WITH_RECEIPTS,
          Code.STREAM_WITH_RELEASES ->
          new StreamReader(in, type, create(StreamValue.TYPE)).read();
      case Code.MILLRACE_QUEUE -> queue();
      case Code.MODULE -> throw Modules.unsupportedValue(in);
      case Code.ARRAY -> throw RdbException.unsupported("arrays");
      case Code.KEY_METADATA ->
          throw RdbException.unsupported("the metadata that modules attach to keys");
      default -> throw unknown(type);
    };
  }

  private ListValue list(int type) {
    ListValue list = create(ListValue.TYPE);
    BulkLoader loader = watch(list, list.bulkLoader());
    if (type == Code.LIST) {
      in.readAll(1, loader);
    } else {
      for (long left = type == Code.LIST_ZIPLIST ? 1 : in.count(); left > 0; left--) {
        if (type == Code.LIST_OF_LISTPACKS && isPlainNode()) {
          loader.add(in.string());
        } else {
          cells(type).forEachRemaining(loader::add);
        }
      }
    }
    finish(loader);
    return list;
  }

  private boolean isPlainNode() {
    long kind = in.number();
    RdbException.check(kind == PLAIN_NODE || kind == PACKED_NODE, "a list's node is damaged");
    return kind == PLAIN_NODE;
  }

  private SetValue set(int type) {
    SetValue set = create(SetValue.TYPE);
    BulkLoader loader = watch(set, set.bulkLoader());
    if (type == Code.SET) {
      in.readAll(1, loader);
    } else if (type == Code.SET_INTSET) {
      readIntset(in.string(), loader);
    } else {
      cells(type).forEachRemaining(loader::add);
    }
    checkDistinct(finish(loader) == set.size());
    return set;
  }

  private void readIntset(byte[] packed, BulkLoader loader) {
    RdbInput intset = new RdbInput(packed, packed.length);
    int width = (int) intset.signed(Integer.BYTES);
    long count = intset.signed(Integer.BYTES);
    RdbException.check(
        (width == 2 || width == 4 || width == 8) && count * width == intset.remaining(),
        "an intset is damaged");
    while (intset.remaining() > 0) {
      in.checkRoom(0);
      loader.add(Longs.format(intset.signed(width)));
    }
  }

  private SortedSetValue sortedSet(int type) {
    SortedSetValue set = create(SortedSetValue.TYPE);
    if (type == Code.ZSET || type == Code.ZSET_TEXT_SCORES) {
      for (long left = in.count(); left > 0; left--) {
        add(
            set,
            in.string(),
            type == Code.ZSET ? Double.longBitsToDouble(in.signed(Long.BYTES)) : textScore());
      }
    } else {
      for (Cells cells = cells(type); cells.hasNext(); ) {
        add(set, cells.next(), parseScore(cells.next()));
      }
    }
    return set;
  }

  private double textScore() {
    int length = in.unsignedByte();
    return switch (length) {
      case 253 -> Double.NaN;
      case 254 -> Double.POSITIVE_INFINITY;
      case 255 -> Double.NEGATIVE_INFINITY;
      default -> parseScore(in.bytes(length));
    };
  }

  private static double parseScore(byte[] text) {
    try {
      return Doubles.parse(text);
    } catch (ErrorReply notANumber) {
      return Double.NaN;
    }
  }

  private static void add(SortedSetValue set, byte[] member, double score) {
    RdbException.check(!Double.isNaN(score), "a score is not a number");
    checkDistinct(Double.isNaN(set.score(member)));
    set.add(member, score);
  }

  private HashValue hash(int type) {
    HashValue hash = create(HashValue.TYPE);
    BulkLoader loader = watch(hash, hash.bulkLoader());
    if (type == Code.HASH) {
      in.readAll(2, loader);
    } else {
      for (Cells cells = cells(type); cells.hasNext(); ) {
        put(loader, cells.next(), cells.next());
      }
    }
    checkDistinct(finish(loader) == 2L * hash.size());
    return hash;
  }

  private HashValue hashWithDeadlines(int type) {
    HashValue hash = create(HashValue.TYPE);
    BulkLoader loader = watch(hash, hash.bulkLoader());
    List<Deadline> deadlines = new ArrayList<>();
    if (type == Code.VALKEY_HASH_WITH_DEADLINES) {
      if (version != Code.VERSION_VALKEY_9) {
        throw unknown(type);
      }
      for (long left = in.count(); left > 0; left--) {
        byte[] field = put(loader, in.string(), in.string());
        long millis = in.signed(Long.BYTES);
        if (millis != ValueWriter.VALKEY_NO_DEADLINE) {
          deadlines.add(counted(field, Math.min(millis, MAX_FIELD_DEADLINE_MILLIS)));
        }
      }
    } else {
      readRedisFields(type, loader, deadlines);
    }
    checkDistinct(finish(loader) == 2L * hash.size());
    for (Deadline deadline : deadlines) {
      RdbException.check(
          deadline.millis >= 0 && deadline.millis <= MAX_FIELD_DEADLINE_MILLIS,
          "a field's deadline is out of range");
    }
    // Backwards, which keeps the order of fields with equal deadlines.
    Collections.reverse(deadlines);
    hash.expireAll(setter -> deadlines.forEach(each -> setter.accept(each.field, each.millis)));
    return hash;
  }

  /**
   * Reads fields with deadlines. Zero stands for no deadline. Outside a listpack, a deadline is
   * stored as its distance from the earliest, plus one.
   */
  private void readRedisFields(int type, BulkLoader loader, List<Deadline> deadlines) {
    long earliestMillis = in.signed(Long.BYTES);
    if (type == Code.HASH_WITH_DEADLINES) {
      for (long left = in.count(); left > 0; left--) {
        long later = in.number();
        byte[] field = put(loader, in.string(), in.string());
        if (later != 0) {
          deadlines.add(counted(field, earliestMillis + later - 1));
        }
      }
      return;
    }
    for (Cells cells = cells(type); cells.hasNext(); ) {
      byte[] field = put(loader, cells.next(), cells.next());
      long millis = cells.nextLong();
      if (millis != 0) {
        deadlines.add(counted(field, millis));
      }
    }
  }

  /**
   * Counts a deadline's memory separately. A repeated field does not grow the hash and is refused
   * only at the end, so its deadlines could otherwise fill the heap.
   */
  private Deadline counted(byte[] field, long millis) {
    deadlineBytes += DEADLINE_BYTES + Bytes.heapBytes(field.length);
    in.checkRoom(0);
    return new Deadline(field, millis);
  }

  private static byte[] put(BulkLoader loader, byte[] field, byte[] value) {
    loader.add(field);
    loader.add(value);
    return field;
  }

  /** A queue is the effects that describe it, one in each string, and then an empty string. */
  private JobQueue queue() {
    if (!Code.isMillraceVersion(version)) {
      throw unknown(Code.MILLRACE_QUEUE);
    }
    QueueRestorer restorer = new QueueRestorer(create(JobQueue.TYPE));
    try {
      for (byte[] effect = in.string(); effect.length > 0; effect = in.string()) {
        restorer.apply(new EffectReader(effect, effect.length));
      }
      return restorer.finish();
    } catch (IllegalArgumentException e) {
      throw new RdbException("a queue is damaged: " + e.getMessage());
    }
  }

  private <V extends Value> V create(ValueType<V> type) {
    V value = database.newValue(type);
    in.limitMemory(() -> makeRoomBeside(value));
    return value;
  }

  private BulkLoader watch(Value value, BulkLoader loader) {
    in.limitMemory(() -> makeRoomBeside(value) - loader.heapBytes() - deadlineBytes);
    return loader;
  }

  /** The input asks for the room before it reads a string, which is between the value's changes. */
  private long makeRoomBeside(Value value) {
    spiller.accept(value);
    return roomBytes - value.heapBytes();
  }

  private long finish(BulkLoader loader) {
    in.checkRoom(0);
    return loader.finish();
  }

  private Cells cells(int type) {
    return type <= Code.LIST_OF_ZIPLISTS ? Cells.ofZiplist(in) : Cells.ofListpack(in);
  }

  private static void checkDistinct(boolean isNew) {
    RdbException.check(isNew, "a member or field occurs twice");
  }

  private RdbException unknown(int type) {
    return RdbException.unsupported("type " + type + " of RDB version " + version);
  }
}
