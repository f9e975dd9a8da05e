package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Applies journal and snapshot records to a keyspace. Arguments are read in their written order.
 */
final class Replayer {
  /** How much one record may add to the heap before data has to spill. */
  private static final int MAX_GROWTH_BYTES = 4 << 20;

  private final Keyspace keyspace;
  private final Map<Integer, ValueType<?>> typesByCode;

  /** Null unless the records may be those of a local snapshot. */
  private final @Nullable BlockStore blocks;

  private @Nullable Value selected;

  /** The database of the last effect on the keyspace, if that stored a string. */
  private @Nullable Database stringDatabase;

  // The key of the last effect, if that was on a value.
  private @Nullable Database openDatabase;
  private byte[] openKey = Bytes.EMPTY;

  // The database whose keys are coming in the order of its table, and how many it will have.
  private @Nullable Database shapedDatabase;
  private int shapedKeys;

  /** Where the strings end whose keys have been fetched ahead, in the current record. */
  private int fetchedUpTo;

  private final KeyPrefetcher prefetcher = new KeyPrefetcher();
  private final byte[][] keysAhead = new byte[KeyPrefetcher.KEYS][];

  Replayer(Keyspace keyspace, Map<Integer, ValueType<?>> typesByCode, @Nullable BlockStore blocks) {
    this.blocks = blocks;
    this.keyspace = keyspace;
    this.typesByCode = typesByCode;
  }

  void apply(byte[] record, int length) {
    EffectReader in = new EffectReader(record, length).withBlocks(blocks);
    if (keyspace.coldData().diskBytes() > 0) {
      applySpilling(in);
    } else {
      fetchedUpTo = 0;
      while (in.hasMore()) {
        if (in.position() >= fetchedUpTo && looksAhead()) {
          fetchAhead(record, in.position(), length);
        }
        applyEffect(in);
      }
    }
    selected = null;
    keyspace.settle();
  }

  /** The key that the next record of a snapshot might continue. */
  byte @Nullable [] openKey() {
    return openDatabase == null ? null : openKey;
  }

  /** Deletes the key that the next record of a snapshot might have continued, and returns it. */
  byte @Nullable [] dropOpenKey() {
    if (openDatabase == null) {
      return null;
    }
    KeyWrites.delete(openDatabase, openKey);
    return openKey;
  }

  /** Whether the last effect stored a string at a random place of a large table. */
  private boolean looksAhead() {
    Database database = stringDatabase;
    if (database == shapedDatabase && database != null && database.size() >= shapedKeys) {
      shapedDatabase = null;
    }
    return database != null && database != shapedDatabase && KeyPrefetcher.pays(database);
  }

  /** Only a string's effect can be skipped without applying it, so this stops at any other. */
  private void fetchAhead(byte[] record, int position, int length) {
    Database database = Objects.requireNonNull(stringDatabase);
    EffectReader ahead = new EffectReader(record, position, length);
    int count = 0;
    while (count < keysAhead.length
        && ahead.hasMore()
        && ahead.getInt() == Operation.SET_STRING
        && ahead.getInt() == database.index()) {
      keysAhead[count++] = ahead.getBytes();
      ahead.skipBytes();
      ahead.getLong();
      fetchedUpTo = ahead.position();
    }
    prefetcher.fetch(database, keysAhead, count);
  }

  /** A few bytes of a record can thaw a large job or value, so it may thaw more than fits. */
  private void applySpilling(EffectReader in) {
    long grownBytes = 0;
    while (in.hasMore()) {
      // The keyspace counts a value's growth only once that value is settled.
      Value value = selected;
      long heapBytes = heapBytesWith(value);
      applyEffect(in);
      grownBytes += heapBytesWith(value) - heapBytes;
      Database database = openDatabase;
      if (grownBytes > MAX_GROWTH_BYTES && database != null && in.hasMore()) {
        keyspace.settle();
        keyspace.coldData().spill();
        select(database, openKey);
        grownBytes = 0;
      }
    }
  }

  private long heapBytesWith(@Nullable Value value) {
    return keyspace.heapBytes() + (value == null ? 0 : value.heapBytes());
  }

  private void applyEffect(EffectReader in) {
    int operation = in.getInt();
    if (operation < Operation.FIRST_OF_VALUE) {
      applyToKeyspace(operation, in);
    } else if (selected != null) {
      selected.replay(operation - Operation.FIRST_OF_VALUE, in);
    } else {
      throw new IllegalArgumentException("an effect on a value comes before any key is selected");
    }
  }

  private void applyToKeyspace(int operation, EffectReader in) {
    openDatabase = null;
    stringDatabase = null;
    switch (operation) {
      case Operation.SET_STRING -> {
        stringDatabase = database(in);
        stringDatabase.setString(in.getBytes(), in.getBytes(), in.getLong());
      }
      case Operation.DELETE -> KeyWrites.delete(database(in), in.getBytes());
      case Operation.EXPIRE_AT -> database(in).expireAt(in.getBytes(), in.getLong());
      case Operation.CREATE -> create(database(in), in.getBytes(), type(in));
      case Operation.SELECT -> select(database(in), in.getBytes());
      case Operation.MOVE -> database(in).move(in.getBytes(), database(in), in.getBytes());
      case Operation.COPY -> database(in).copy(in.getBytes(), database(in), in.getBytes());
      case Operation.FLUSH -> database(in).flush();
      case Operation.SWAP -> keyspace.swap(in.getInt(), in.getInt());
      case Operation.PUT_METADATA -> keyspace.metadata().put(text(in), text(in), in.getBytes());
      case Operation.REMOVE_METADATA -> keyspace.metadata().remove(text(in), text(in));
      case Operation.COLD_VALUE ->
          keyspace
              .coldData()
              .install(database(in), in.getBytes(), type(in), in.getBlockAddress(), in.getLong());
      case Operation.TABLE_SHAPE -> shapeTable(database(in), in.getLong(), in.getInt());
      case Operation.CURSOR_MARK -> keyspace.cursorMarks().replay(in);
      default -> throw new IllegalArgumentException("unknown operation " + operation);
    }
  }

  private void shapeTable(Database database, long seed, int keys) {
    KeyWrites.shapeTable(database, seed, keys);
    shapedDatabase = database;
    shapedKeys = keys;
  }

  private ValueType<?> type(EffectReader in) {
    int typeCode = in.getInt();
    ValueType<?> type = typesByCode.get(typeCode);
    if (type == null) {
      throw new IllegalArgumentException("unknown value type " + typeCode);
    }
    return type;
  }

  private void create(Database database, byte[] key, ValueType<?> type) {
    selected = KeyWrites.create(database, key, database.newValue(type)).value;
    openDatabase = database;
    openKey = key;
  }

  private void select(Database database, byte[] key) {
    selected = KeyWrites.openValue(database, key, database.require(key));
    openDatabase = database;
    openKey = key;
  }

  private Database database(EffectReader in) {
    return keyspace.database(in.getInt());
  }

  private static String text(EffectReader in) {
    return Bytes.text(in.getBytes());
  }
}
