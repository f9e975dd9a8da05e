package dev.millrace.broker.internal.handler.hash;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.common.RandomPicks;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.HashValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A hash, mostly the one at a command's first argument, without its expired fields. A missing key
 * is an empty hash.
 *
 * <p>The timer removes expired fields in bounded steps, so a command may come between two steps. A
 * reader then passes over those that are left, and a writer first removes the ones that it names.
 */
public final class LiveHash {
  private static final Event HEXPIRED = new Event(NotifyFlag.HASH, "hexpired");
  private static final int FIELDS_PER_STEP = 256;
  private static final long NOTHING_DUE = Long.MIN_VALUE;

  private final @Nullable HashValue hash;

  /** Fields with a deadline up to this time have expired. */
  private final long passedMillis;

  public LiveHash(Call call, @Nullable HashValue hash) {
    this.hash = hash;
    passedMillis = hash == null ? NOTHING_DUE : passedMillis(call.keyspace(), hash);
  }

  static LiveHash read(Call call) {
    return new LiveHash(call, call.db().read(call.arg(1), HashValue.TYPE));
  }

  /** Takes the hash for writing. Of {@code names}, every {@code step}th is a field to be used. */
  static @Nullable HashValue write(Call call, List<byte[]> names, int step) {
    HashValue hash = call.db().write(call.arg(1), HashValue.TYPE);
    Keyspace keyspace = call.keyspace();
    long passedMillis = hash == null ? NOTHING_DUE : passedMillis(keyspace, hash);
    if (hash == null || passedMillis == NOTHING_DUE) {
      return hash;
    }
    List<byte[]> due = new ArrayList<>(hash.dueBy(passedMillis, FIELDS_PER_STEP));
    for (int i = 0; i < names.size(); i += step) {
      if (hash.deadlineMillis(names.get(i)) <= passedMillis) {
        due.add(names.get(i));
      }
    }
    expire(keyspace, call.db(), call.arg(1), hash, due);
    return hash.isEmpty() ? null : hash;
  }

  /** The hash that {@link #write} gave, or a new one if it gave none. */
  static HashValue orCreate(Call call, @Nullable HashValue hash) {
    return hash != null ? hash : call.db().writeOrCreate(call.arg(1), HashValue.TYPE);
  }

  /** Removes a bounded number of expired fields, as one step of the key's timer. */
  static void expireSome(Keyspace keyspace, Database db, byte[] key) {
    HashValue hash = db.write(key, HashValue.TYPE);
    if (hash != null) {
      expire(keyspace, db, key, hash, hash.dueBy(passedMillis(keyspace, hash), FIELDS_PER_STEP));
    }
  }

  int size() {
    if (hash == null) {
      return 0;
    }
    return passedMillis == NOTHING_DUE ? hash.size() : hash.size() - hash.countDueBy(passedMillis);
  }

  boolean contains(byte[] field) {
    return hash != null && isLive(field) && hash.contains(field);
  }

  public byte @Nullable [] get(byte[] field) {
    return hash != null && isLive(field) ? hash.get(field) : null;
  }

  int valueLength(byte[] field) {
    byte[] value = get(field);
    return value == null ? 0 : value.length;
  }

  long deadlineMillis(byte[] field) {
    return hash == null ? HashValue.NO_DEADLINE : hash.deadlineMillis(field);
  }

  void writeValueTo(ReplySink reply, byte[] field) {
    if (hash != null && isLive(field)) {
      hash.writeValueTo(reply, field);
    } else {
      reply.nullBulk();
    }
  }

  /** As {@link HashValue#writeTo}. */
  void writeTo(ReplySink reply, boolean fields, boolean values) {
    if (hash != null && passedMillis == NOTHING_DUE) {
      hash.writeTo(reply, fields, values);
      return;
    }
    forEachField(
        field -> {
          if (fields) {
            reply.bulk(field);
          }
          if (values) {
            writeValueTo(reply, field);
          }
        });
  }

  boolean scansAtOnce() {
    return hash == null || hash.isListpack();
  }

  long scan(long cursor, long count, BiConsumer<byte[], byte[]> visitor) {
    return hash == null ? 0 : hash.scan(cursor, count, onlyLive(visitor));
  }

  /** The fields, to pick from at random. */
  RandomPicks.Population<byte[]> fields() {
    return new RandomPicks.Population<>() {
      private final List<byte[]> listed = new ArrayList<>();
      private final int size = LiveHash.this.size();

      @Override
      public int size() {
        return size;
      }

      @Override
      public byte[] random(RandomGenerator random) {
        if (hash != null && size * 2L >= hash.size()) {
          byte[] field = hash.randomField(random);
          return isLive(field) ? field : random(random);
        }
        // So many fields have expired that picking until a live one turns up could take very long.
        if (listed.isEmpty()) {
          forEachField(listed::add);
        }
        return listed.get(random.nextInt(size));
      }

      @Override
      public void forEach(Consumer<byte[]> visitor) {
        forEachField(visitor);
      }

      @Override
      public byte[] nameOf(byte[] field) {
        return field;
      }

      @Override
      public int valueLength(byte[] field) {
        return LiveHash.this.valueLength(field);
      }
    };
  }

  private void forEachField(Consumer<byte[]> visitor) {
    if (hash != null) {
      hash.forEach(onlyLive((field, value) -> visitor.accept(field)));
    }
  }

  private BiConsumer<byte[], byte[]> onlyLive(BiConsumer<byte[], byte[]> visitor) {
    return (field, value) -> {
      if (isLive(field)) {
        visitor.accept(field, value);
      }
    };
  }

  private boolean isLive(byte[] field) {
    return passedMillis == NOTHING_DUE || deadlineMillis(field) > passedMillis;
  }

  /** Reads the clock only for a hash that has deadlines. */
  private static long passedMillis(Keyspace keyspace, HashValue hash) {
    long dueAtMillis = hash.dueAtMillis();
    return dueAtMillis != HashValue.NO_DEADLINE && keyspace.stepClock().hasPassed(dueAtMillis)
        ? keyspace.stepClock().passedMillis()
        : NOTHING_DUE;
  }

  private static void expire(
      Keyspace keyspace, Database db, byte[] key, HashValue hash, List<byte[]> due) {
    List<byte[]> expired = new ArrayList<>(due.size());
    for (byte[] field : due) {
      if (hash.remove(field)) {
        expired.add(field);
      }
    }
    keyspace.stats().countExpiredFields(expired.size());
    db.announce(key, HEXPIRED, expired);
  }
}
