package dev.millrace.broker.internal.handler.hash;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.ExtendedFloat;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.RandomPicks;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.handler.common.ScanOptions;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.HashValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Reading and writing the fields of a hash. {@link HashExpiryCommands} has their deadlines. */
public final class HashCommands {
  static final Event HSET = new Event(NotifyFlag.HASH, "hset");
  static final Event HDEL = new Event(NotifyFlag.HASH, "hdel");
  private static final Event HINCRBY = new Event(NotifyFlag.HASH, "hincrby");
  private static final Event HINCRBYFLOAT = new Event(NotifyFlag.HASH, "hincrbyfloat");

  private HashCommands() {}

  public static void install(Engine engine) {
    Keyspace keyspace = engine.keyspace();
    keyspace.register(HashValue.TYPE, (db, key) -> LiveHash.expireSome(keyspace, db, key));
    CommandTable.Family hashes = engine.commands().family(Group.HASH);
    declareWrites(hashes);
    declareReads(hashes);
    HashExpiryCommands.declare(hashes);
  }

  /** Announces an event on the hash at the first argument, unless it touched no field. */
  static void announce(Call call, Event event, List<byte[]> fields) {
    if (!fields.isEmpty()) {
      call.db().announce(call.arg(1), event, fields);
    }
  }

  /** The fields among pairs of a field and a value. */
  static List<byte[]> fieldsOf(List<byte[]> pairs) {
    List<byte[]> fields = new ArrayList<>(pairs.size() / 2);
    for (int i = 0; i < pairs.size(); i += 2) {
      fields.add(pairs.get(i));
    }
    return fields;
  }

  private static void declareWrites(CommandTable.Family hashes) {
    hashes
        .add("HSET", -4, call -> call.reply().integer(setAll(call)))
        .syntax("key (field value)...")
        .summary("Sets fields, and counts the new ones.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
    hashes
        .add("HMSET", -4, HashCommands::setAllAndConfirm)
        .syntax("key (field value)...")
        .summary("The same as HSET, but replies OK.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
    hashes
        .add("HSETNX", 4, HashCommands::setIfMissing)
        .syntax("key field value")
        .summary("Sets a field unless it exists.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT);
    hashes
        .add("HINCRBY", 4, HashCommands::increment)
        .syntax("key field increment:int")
        .summary("Adds to the integer in a field.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.READ_UPDATE);
    hashes
        .add("HINCRBYFLOAT", 4, HashCommands::incrementFloat)
        .syntax("key field increment:double")
        .summary("Adds to the decimal number in a field.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.READ_UPDATE);
    hashes
        .add("HDEL", -3, HashCommands::delete)
        .syntax("key field...")
        .summary("Removes fields, and counts those that existed.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE);
  }

  private static void declareReads(CommandTable.Family hashes) {
    hashes
        .add("HGET", 3, call -> LiveHash.read(call).writeValueTo(call.reply(), call.arg(2)))
        .syntax("key field")
        .summary("Reads a field.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    hashes
        .add("HMGET", -3, HashCommands::getEach)
        .syntax("key field...")
        .summary("Reads several fields.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    hashes
        .add(
            "HEXISTS",
            3,
            call -> Replies.flag(call.reply(), LiveHash.read(call).contains(call.arg(2))))
        .syntax("key field")
        .summary("Tells whether a field exists.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    hashes
        .add(
            "HSTRLEN",
            3,
            call -> call.reply().integer(LiveHash.read(call).valueLength(call.arg(2))))
        .syntax("key field")
        .summary("Counts the bytes of a field's value.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    hashes
        .add("HLEN", 2, call -> call.reply().integer(LiveHash.read(call).size()))
        .syntax("key")
        .summary("Counts a hash's fields.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    wholeReader(hashes, "HGETALL", true, true, "Reads every field with its value.");
    wholeReader(hashes, "HKEYS", true, false, "Lists a hash's fields.");
    wholeReader(hashes, "HVALS", false, true, "Lists a hash's values.");
    hashes
        .add("HRANDFIELD", -2, HashCommands::random)
        .syntax("key [count:int [WITHVALUES]]")
        .summary("Picks fields at random; a negative count allows repeats.")
        .flags(READONLY)
        .key(KeyUse.READ);
    hashes
        .add("HSCAN", -3, HashCommands::scan)
        .syntax("key cursor:int [MATCH pattern] [COUNT count:int] [NOVALUES]")
        .summary("Goes through a hash's fields a few at a time.")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  private static void wholeReader(
      CommandTable.Family hashes, String name, boolean fields, boolean values, String summary) {
    hashes
        .add(name, 2, call -> getAll(call, fields, values))
        .syntax("key")
        .summary(summary)
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  private static int setAll(Call call) {
    if (call.count() % 2 != 0) {
      throw call.wrongArity();
    }
    List<byte[]> pairs = call.argsFrom(2);
    int added = LiveHash.orCreate(call, LiveHash.write(call, pairs, 2)).putAll(pairs);
    Database db = call.db();
    db.announce(call.arg(1), HSET, db.announcesSubkeys() ? fieldsOf(pairs) : List.of());
    return added;
  }

  private static void setAllAndConfirm(Call call) {
    setAll(call);
    call.reply().ok();
  }

  private static void setIfMissing(Call call) {
    HashValue hash = writeField(call);
    boolean missing = hash == null || !hash.contains(call.arg(2));
    if (missing) {
      storeField(call, hash, call.arg(3), HSET);
    }
    Replies.flag(call.reply(), missing);
  }

  private static void increment(Call call) {
    long increment = call.longArg(3);
    HashValue hash = writeField(call);
    byte[] old = hash == null ? null : hash.get(call.arg(2));
    long start = old == null ? 0 : Longs.parse(old, "ERR hash value is not an integer");
    long sum = Longs.addExact(start, increment);
    storeField(call, hash, Longs.format(sum), HINCRBY);
    call.reply().integer(sum);
  }

  private static void incrementFloat(Call call) {
    ExtendedFloat increment = ExtendedFloat.parse(call.arg(3), ErrorReply.NOT_A_FLOAT);
    if (!increment.isFinite()) {
      throw new ErrorReply("ERR value is NaN or Infinity");
    }
    HashValue hash = writeField(call);
    byte[] old = hash == null ? null : hash.get(call.arg(2));
    ExtendedFloat start =
        old == null
            ? ExtendedFloat.ZERO
            : ExtendedFloat.parse(old, "ERR hash value is not a float");
    byte[] sum = start.incrementBy(increment).format();
    storeField(call, hash, sum, HINCRBYFLOAT);
    call.reply().bulk(sum);
  }

  private static @Nullable HashValue writeField(Call call) {
    return LiveHash.write(call, List.of(call.arg(2)), 1);
  }

  private static void storeField(Call call, @Nullable HashValue hash, byte[] value, Event event) {
    LiveHash.orCreate(call, hash).put(call.arg(2), value);
    announce(call, event, List.of(call.arg(2)));
  }

  private static void delete(Call call) {
    List<byte[]> fields = call.argsFrom(2);
    HashValue hash = LiveHash.write(call, fields, 1);
    List<byte[]> removed = new ArrayList<>();
    for (byte[] field : fields) {
      if (hash != null && hash.remove(field)) {
        removed.add(field);
      }
    }
    announce(call, HDEL, removed);
    call.reply().integer(removed.size());
  }

  private static void getEach(Call call) {
    LiveHash hash = LiveHash.read(call);
    call.reply().array(call.count() - 2);
    for (int i = 2; i < call.count(); i++) {
      hash.writeValueTo(call.reply(), call.arg(i));
    }
  }

  private static void getAll(Call call, boolean fields, boolean values) {
    LiveHash hash = LiveHash.read(call);
    if (fields && values) {
      call.reply().map(hash.size());
    } else {
      call.reply().array(hash.size());
    }
    hash.writeTo(call.reply(), fields, values);
  }

  private static void random(Call call) {
    RandomGenerator random = call.random();
    if (call.count() == 2) {
      RandomPicks.Population<byte[]> fields = LiveHash.read(call).fields();
      call.reply().bulkOrNull(fields.size() == 0 ? null : fields.random(random));
      return;
    }
    RandomPicks picks = RandomPicks.parse(call, "WITHVALUES");
    LiveHash hash = LiveHash.read(call);
    List<byte[]> fields = picks.from(hash.fields(), call);
    picks.beginReply(call, fields.size());
    for (byte[] field : fields) {
      picks.beginPick(call);
      call.reply().bulk(field);
      if (picks.withValues()) {
        hash.writeValueTo(call.reply(), field);
      }
    }
  }

  private static void scan(Call call) {
    long cursor = ScanOptions.cursor(call, 2);
    LiveHash hash = LiveHash.read(call);
    if (hash.size() == 0) {
      ScanOptions.reply(call, 0, List.of());
      return;
    }
    ScanOptions options = new ScanOptions(call, 2, ScanOptions.Extra.NOVALUES);
    if (options.matchesAll() && hash.scansAtOnce()) {
      ScanOptions.beginReply(call, 0);
      call.reply().array(hash.size() * (options.noValues ? 1 : 2));
      hash.writeTo(call.reply(), true, !options.noValues);
      return;
    }
    List<byte[]> found = new ArrayList<>();
    Consumer<byte[]> add = new Scratch(call).listingIn(found);
    long next =
        hash.scan(
            cursor,
            options.count,
            (field, value) -> {
              if (options.matches(field)) {
                add.accept(field);
                if (!options.noValues) {
                  add.accept(value);
                }
              }
            });
    ScanOptions.reply(call, next, found);
  }
}
