package dev.millrace.broker.internal.keyspace;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keyspace's data on disk: its totals, and the way back to the heap. Only the engine's holder
 * may call, unless a method says otherwise.
 *
 * <p>To <i>spill</i> is to move data from the heap into blocks, which {@link Spiller} does. To
 * <i>thaw</i> is to bring it back. Neither is an effect: nothing is journalled or announced.
 *
 * <p>A large value spills in parts, by its own rules. A small one spills whole, and leaves a {@link
 * ColdValue}. If its key is short and has no deadline, it leaves only a marked packed entry, which
 * holds the type's code and the block's handle.
 */
public final class ColdData {
  /** A value with less than this to move in parts is left alone, or moves whole. */
  static final int MIN_PARTS_BYTES = 16 << 10;

  /** Below this, what a cold value leaves in the heap would be most of what it frees. */
  private static final int MIN_WHOLE_BYTES = 192;

  /** Loading a larger value at one stroke might not find the heap for it. */
  private static final long MAX_WHOLE_BYTES = Runtime.getRuntime().maxMemory() / 16;

  private static final int RECENT_KEYS = 4096;

  /** What all values have in blocks. */
  long diskBytes;

  /** The heap of the keys that could spill whole. */
  long wholeBytes;

  private final Map<Integer, ValueType<?>> typesByCode;
  private @Nullable BlockStore store;
  private Runnable spill = () -> {};
  private boolean forced;
  private boolean hasMetDamage;
  private long thawBelowBytes;
  private long thawAllowanceBytes;

  /** The hashes of keys that were used lately. Nothing is noted until a value has spilled whole. */
  private int @Nullable [] recentKeys;

  ColdData(Map<Integer, ValueType<?>> typesByCode) {
    this.typesByCode = typesByCode;
  }

  /**
   * Lets data move to this store. Call it while the keyspace is empty.
   *
   * @param forced whether even the smallest things count as worth moving, as tests want
   */
  public void use(BlockStore store, boolean forced) {
    this.store = store;
    this.forced = forced;
  }

  /** Sets what makes room in the middle of a replayed record that has thawed much. */
  public void spillWith(Runnable action) {
    spill = action;
  }

  void spill() {
    spill.run();
  }

  /** Null if no data can move to disk. Any thread may call. */
  public @Nullable BlockStore store() {
    return store;
  }

  /** What the values have in blocks. Any thread may call, and the figure may be a moment old. */
  public long diskBytes() {
    return diskBytes;
  }

  /** The heap of the keys that could spill whole. */
  public long wholeBytes() {
    return wholeBytes;
  }

  public void noteDamage() {
    hasMetDamage = true;
  }

  /** Whether any step has failed to read a block since the start. */
  public boolean hasMetDamage() {
    return hasMetDamage;
  }

  /** Lets a read bring a value back for good only while the data takes less heap than this. */
  public void thawBelow(long heapBytes) {
    thawBelowBytes = heapBytes;
  }

  /** Lets the reads of the step that begins bring back about this much for good. */
  public void allowThawing(long heapBytes) {
    thawAllowanceBytes = heapBytes;
  }

  static boolean isCold(Object stored) {
    return stored instanceof Entry entry
        ? entry.value instanceof ColdValue
        : PackedEntry.isMarked((byte[]) stored);
  }

  /** The smallest form of a key whose value is in a new block. */
  byte[] pack(byte[] key, ValueType<?> type, BlockAddress address) {
    byte[] packed = PackedEntry.marked(key, 1 + Block.HANDLE_BYTES);
    packed[PackedEntry.valueOffset(packed)] = (byte) type.code();
    Block.endOf(packed, requireNonNull(store)).moveTo(address);
    return packed;
  }

  /** The reverse of {@link #pack}. Any thread may call. */
  ColdValue unpack(byte[] packed) {
    ValueType<?> type = typesByCode.get((int) packed[PackedEntry.valueOffset(packed)]);
    return new ColdValue(requireNonNull(type), Block.endOf(packed, requireNonNull(store)));
  }

  /** Puts a value that is in a new block under its key, in the place of any other. */
  void install(Database db, byte[] key, ValueType<?> type, BlockAddress address, long deadline) {
    if (recentKeys == null) {
      recentKeys = new int[RECENT_KEYS];
    }
    if (deadline == Database.NO_EXPIRY && PackedEntry.fits(key, 1 + Block.HANDLE_BYTES)) {
      db.table.put(key, pack(key, type, address));
    } else {
      ColdValue cold = new ColdValue(type, new Block(requireNonNull(store), address));
      KeyWrites.substitute(db, key, db.table.keys.get(key), cold, deadline);
    }
  }

  /** The value for a reading command. One that is read again soon comes back for good. */
  Value read(Database db, byte[] key, Object stored) {
    Value cold = StoredValues.valueOf(stored, this);
    long heapBytes = db.changes.heapBytes;
    if (!noteUse(key) || heapBytes >= thawBelowBytes || cold.diskBytes() > thawAllowanceBytes) {
      return ColdValue.load(cold);
    }
    Value thawed = thaw(db, key, stored).value;
    thawAllowanceBytes -= db.changes.heapBytes - heapBytes;
    return thawed;
  }

  /** Brings a cold value back into the heap. */
  Entry thaw(Database db, byte[] key, Object stored) {
    noteUse(key);
    Value value = ColdValue.load(StoredValues.valueOf(stored, this));
    long heapBytes = db.changes.heapBytes;
    Entry entry = KeyWrites.substitute(db, key, stored, value, StoredValues.deadlineOf(stored));
    if (db.changes.savepoint != null) {
      db.changes.savepoint.noteThaw(db.changes.heapBytes - heapBytes, value.elementCount());
    }
    return entry;
  }

  /** Notes that a command uses this key, and says whether one did so lately. */
  boolean noteUse(byte[] key) {
    if (recentKeys == null) {
      return false;
    }
    int hash = ByteHash.of(0, key, 0, key.length);
    boolean known = recentKeys[hash & (RECENT_KEYS - 1)] == hash;
    recentKeys[hash & (RECENT_KEYS - 1)] = hash;
    return known;
  }

  /** Forgets that a command has used this key lately, and says whether one had. */
  boolean forgetUse(byte[] key) {
    int hash = ByteHash.of(0, key, 0, key.length);
    if (recentKeys == null || recentKeys[hash & (RECENT_KEYS - 1)] != hash) {
      return false;
    }
    recentKeys[hash & (RECENT_KEYS - 1)] = ~hash;
    return true;
  }

  boolean paysToSpillWhole(Entry entry, long heapBytes) {
    return (forced || heapBytes >= Entry.OBJECT_BYTES + MIN_WHOLE_BYTES)
        && heapBytes <= MAX_WHOLE_BYTES
        && !entry.listedAsQueue
        && entry.value.canSpillWhole();
  }

  /** The heap that a packed entry counts towards {@link #wholeBytes}. */
  long wholeBytesOf(byte[] packed) {
    return (forced || PackedEntry.valueLength(packed) >= MIN_WHOLE_BYTES)
            && !PackedEntry.isMarked(packed)
        ? Bytes.heapBytes(packed.length)
        : 0;
  }

  boolean paysToSpillParts(Value value) {
    return value.spillableBytes() >= (forced ? 1 : MIN_PARTS_BYTES);
  }
}
