package dev.millrace.broker.internal.lua.value;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A Lua table. One thread at a time may use it. Every method is raw: none looks at the metatable or
 * at the read-only mark, which binds scripts but not the host.
 *
 * <p>Keys 1 to n live in an array, and the rest in a hash part that keeps insertion order. Scripts
 * can see where the array ends, through {@code #} on a table with holes, so it is sized as Lua 5.1
 * sizes it: only when the hash part is full, to the largest power of two that is at least half
 * used.
 */
public final class LuaTable {
  private static final @Nullable Object[] NO_SLOTS = {};
  private static final int[] NO_LINKS = {};
  private static final int MAX_SIZE_BITS = 26;
  private static final int MAX_QUICK_GROWTH = 64;

  /** What a slot is charged: itself, and the boxed number that it may hold. */
  private static final int SLOT_BYTES = 20;

  private @Nullable Object[] array;

  /** Keys and values in turn. A removed entry keeps its key, so that a traversal can go on. */
  private @Nullable Object[] entries = NO_SLOTS;

  /** At {@code 2b} the first entry of bucket b, and at {@code 2e + 1} the one after entry e. */
  private int[] links = NO_LINKS;

  private int usedSlots;
  private @Nullable LuaTable metatable;
  private boolean readOnly;

  public LuaTable() {
    array = NO_SLOTS;
  }

  /** A table with room for the keys 1 to {@code arraySize}, and for {@code hashSize} others. */
  public LuaTable(int arraySize, int hashSize) {
    array = arraySize == 0 ? NO_SLOTS : new Object[arraySize];
    allocateHash(hashSize);
  }

  /** A table of these values under the keys 1 to n. It takes the array over, without a copy. */
  public static LuaTable wrap(@Nullable Object[] values) {
    LuaTable table = new LuaTable();
    table.array = values;
    return table;
  }

  /** Counts this new table against the budget, and returns it. */
  public LuaTable chargeTo(MemoryBudget budget) {
    budget.charge(this, 64 + slotBytes());
    return this;
  }

  public long slotBytes() {
    return (long) SLOT_BYTES * (array.length + entries.length);
  }

  /** Gives all that the table keeps alive, which includes the keys of removed entries. */
  public void forEachReference(Consumer<@Nullable Object> action) {
    Arrays.asList(array).forEach(action);
    Arrays.asList(entries).forEach(action);
    action.accept(metatable);
  }

  public @Nullable LuaTable metatable() {
    return metatable;
  }

  public void setMetatable(@Nullable LuaTable metatable) {
    this.metatable = metatable;
  }

  public boolean isReadOnly() {
    return readOnly;
  }

  /** Makes a script's writes fail with "Attempt to modify a readonly table". */
  public void setReadOnly(boolean readOnly) {
    this.readOnly = readOnly;
  }

  /** Makes this table read-only, with every writable table that its values or metatable lead to. */
  public void lockDeeply() {
    if (readOnly) {
      return;
    }
    readOnly = true;
    for (int cursor = advance(0); cursor != 0; cursor = advance(cursor)) {
      if (valueAt(cursor) instanceof LuaTable table) {
        table.lockDeeply();
      }
    }
    if (metatable != null) {
      metatable.lockDeeply();
    }
  }

  public @Nullable Object get(int index) {
    @Nullable Object[] slots = array;
    if (index > 0 && index <= slots.length) {
      return slots[index - 1];
    }
    return usedSlots == 0 ? null : getHashed((double) index);
  }

  public @Nullable Object get(LuaString key) {
    int slot = find(key);
    return slot == 0 ? null : entries[slot];
  }

  public @Nullable Object get(@Nullable Object key) {
    if (key instanceof LuaString string) {
      return get(string);
    }
    if (key instanceof Double number && number == number.intValue()) {
      return get(number.intValue());
    }
    return key == null ? null : getHashed(key);
  }

  private @Nullable Object getHashed(Object key) {
    int slot = find(key);
    return slot == 0 ? null : entries[slot];
  }

  public void put(int index, @Nullable Object value) {
    put(index, value, null);
  }

  /** Sets a field by name: for setting up, as it converts the name on each call. */
  public void put(String name, @Nullable Object value) {
    put(LuaString.of(name), value, null);
  }

  /** Sets a key, which must not be NaN. A null value removes it. */
  public void put(Object key, @Nullable Object value) {
    put(key, value, null);
  }

  /** As {@link #put(int, Object)}, and counts any growth against the budget. */
  public void put(int index, @Nullable Object value, @Nullable MemoryBudget budget) {
    @Nullable Object[] slots = array;
    if (index > 0 && index <= slots.length) {
      slots[index - 1] = value;
    } else if (index == slots.length + 1
        && index <= MAX_QUICK_GROWTH
        && entries.length == 0
        && isArrayFull()) {
      growByAppending(value, budget);
    } else {
      putHashed((double) index, value, budget);
    }
  }

  /** As {@link #put(Object, Object)}, and counts any growth against the budget. */
  public void put(Object key, @Nullable Object value, @Nullable MemoryBudget budget) {
    if (key instanceof Double number && number == number.intValue()) {
      put(number.intValue(), value, budget);
    } else {
      putHashed(key, value, budget);
    }
  }

  /** What {@link #makeRoom} would come to for a short list, without boxing and hashing the key. */
  private void growByAppending(@Nullable Object value, @Nullable MemoryBudget budget) {
    @Nullable Object[] larger = new Object[ceilingPowerOfTwo(array.length + 1)];
    for (int i = 0; i < array.length; i++) {
      larger[i] = array[i];
    }
    larger[array.length] = value;
    array = larger;
    if (budget != null) {
      budget.charge(larger, (long) SLOT_BYTES * larger.length);
    }
  }

  private void putHashed(Object key, @Nullable Object value, @Nullable MemoryBudget budget) {
    int slot = key instanceof LuaString string ? find(string) : find(key);
    if (slot != 0) {
      entries[slot] = value;
    } else if (usedSlots == entries.length) {
      makeRoom(key, budget);
      put(key, value, budget);
    } else if (value != null || key instanceof Double) {
      // Even a nil takes a place, which decides when the array is next resized.
      append(key, value);
    }
  }

  /** The result of {@code #}: an index whose value is set and whose successor's is not, or 0. */
  public int length() {
    @Nullable Object[] slots = array;
    int set = 0;
    int unset = slots.length;
    if (unset == 0 || slots[unset - 1] != null) {
      if (usedSlots == 0) {
        return unset;
      }
      set = unset++;
      while (get(unset) != null) {
        set = unset;
        if (unset > Integer.MAX_VALUE / 2) {
          return firstBorder();
        }
        unset *= 2;
      }
    }
    while (unset - set > 1) {
      int middle = (set + unset) >>> 1;
      if (get(middle) == null) {
        unset = middle;
      } else {
        set = middle;
      }
    }
    return set;
  }

  private int firstBorder() {
    int length = 0;
    while (get(length + 1) != null) {
      length++;
    }
    return length;
  }

  /**
   * Steps a traversal: {@code for (int c = t.advance(0); c != 0; c = t.advance(c))}. Values may be
   * changed or removed meanwhile.
   */
  public int advance(int cursor) {
    int next = cursor;
    while (next < array.length) {
      if (array[next++] != null) {
        return next;
      }
    }
    for (int slot = 2 * (next - array.length); slot < usedSlots; slot += 2) {
      next++;
      if (entries[slot + 1] != null) {
        return next;
      }
    }
    return 0;
  }

  public Object keyAt(int cursor) {
    return cursor <= array.length
        ? (Object) (double) cursor
        : requireNonNull(entries[2 * (cursor - array.length) - 2]);
  }

  public Object valueAt(int cursor) {
    return requireNonNull(
        cursor <= array.length ? array[cursor - 1] : entries[2 * (cursor - array.length) - 1]);
  }

  /** The cursor that stands at this key, or -1 if the table does not know the key. */
  public int cursorOf(Object key) {
    int index = arrayIndex(key);
    if (index > 0 && index <= array.length) {
      return index;
    }
    int slot = find(key);
    return slot == 0 ? -1 : array.length + (slot + 1) / 2;
  }

  /** Makes the array part hold at least the keys 1 to {@code size}. */
  public void growArray(int size, MemoryBudget budget) {
    if (size > array.length) {
      resize(size, entries.length / 2, budget);
    }
  }

  /** The slot of the key's value, which is odd, or 0. */
  private int find(LuaString key) {
    if (usedSlots == 0) {
      return 0;
    }
    int hash = key.hashCode();
    int slot = links[hash & (links.length - 2)];
    while (slot != 0) {
      Object candidate = entries[slot - 1];
      if (candidate instanceof LuaString other && other.hashCode() == hash && key.equals(other)) {
        break;
      }
      slot = links[slot];
    }
    return slot;
  }

  private int find(Object key) {
    if (usedSlots == 0) {
      return 0;
    }
    int slot = links[bucket(key)];
    while (slot != 0 && !key.equals(entries[slot - 1])) {
      slot = links[slot];
    }
    return slot;
  }

  private int bucket(Object key) {
    int hash =
        key instanceof Double number
            ? LuaString.hashOf(Double.doubleToRawLongBits(number))
            : key.hashCode();
    return hash & (links.length - 2);
  }

  private void append(Object key, @Nullable Object value) {
    int bucket = bucket(key);
    entries[usedSlots] = key;
    entries[usedSlots + 1] = value;
    links[usedSlots + 1] = links[bucket];
    links[bucket] = usedSlots + 1;
    usedSlots += 2;
  }

  private void makeRoom(Object newKey, @Nullable MemoryBudget budget) {
    int live = 0;
    int integerKeys = arrayIndex(newKey) > 0 ? 1 : 0;
    for (int slot = 0; slot < usedSlots; slot += 2) {
      if (entries[slot + 1] != null) {
        live++;
        integerKeys += arrayIndex(entries[slot]) > 0 ? 1 : 0;
      }
    }
    int capacity = entries.length / 2;
    if (live == 0 && capacity > 0 && capacity <= 4) {
      // Lua reuses the place of a removed key, and so leaves the array alone.
      resize(array.length, capacity, budget);
    } else if (live < capacity && (integerKeys == 0 || array.length > 4 * capacity + 64)) {
      // Keys come and go. Leave slack, and do not count a long array each time.
      resize(array.length, live + 1 + live / 4, budget);
    } else if (integerKeys == 0 && (array.length == 0 || isArrayFull())) {
      resize(array.length, live + 1, budget);
    } else if (live == 0 && arrayIndex(newKey) == array.length + 1 && isArrayFull()) {
      resize(ceilingPowerOfTwo(array.length + 1), 0, budget);
    } else {
      rebalance(newKey, live, live < capacity ? live / 4 : 0, budget);
    }
  }

  private boolean isArrayFull() {
    for (Object value : array) {
      if (value == null) {
        return false;
      }
    }
    return true;
  }

  private void rebalance(Object newKey, int liveEntries, int slack, @Nullable MemoryBudget budget) {
    int[] keysByBits = new int[MAX_SIZE_BITS + 1];
    int total = liveEntries + 1;
    for (int i = 0; i < array.length; i++) {
      if (array[i] != null) {
        countKey(i + 1, keysByBits);
        total++;
      }
    }
    for (int slot = 0; slot < usedSlots; slot += 2) {
      if (entries[slot + 1] != null) {
        countKey(arrayIndex(entries[slot]), keysByBits);
      }
    }
    countKey(arrayIndex(newKey), keysByBits);
    int arraySize = 0;
    int inArray = 0;
    int keys = 0;
    for (int bits = 0; bits <= MAX_SIZE_BITS; bits++) {
      keys += keysByBits[bits];
      if (keysByBits[bits] > 0 && keys > (1 << bits) / 2) {
        arraySize = 1 << bits;
        inArray = keys;
      }
    }
    resize(arraySize, total == inArray ? 0 : total - inArray + slack, budget);
  }

  private static void countKey(int index, int[] keysByBits) {
    if (index > 0 && index <= 1 << MAX_SIZE_BITS) {
      keysByBits[32 - Integer.numberOfLeadingZeros(index - 1)]++;
    }
  }

  private static int arrayIndex(@Nullable Object key) {
    return key instanceof Double number && number == number.intValue() ? number.intValue() : 0;
  }

  private void resize(int arraySize, int hashSize, @Nullable MemoryBudget budget) {
    if (Math.max(arraySize, hashSize) > 1 << MAX_SIZE_BITS) {
      throw LuaError.withMessage("table overflow");
    }
    @Nullable Object[] oldArray = array;
    @Nullable Object[] oldEntries = entries;
    int oldUsedSlots = usedSlots;
    boolean arrayChanges = arraySize != oldArray.length;
    long arrayBytes = arrayChanges ? (long) SLOT_BYTES * arraySize : 0;
    long hashBytes = 2L * SLOT_BYTES * ceilingPowerOfTwo(hashSize);
    if (budget != null) {
      budget.require(arrayBytes + hashBytes);
    }
    @Nullable Object[] newArray = arrayChanges ? Arrays.copyOf(oldArray, arraySize) : oldArray;
    allocateHash(hashSize);
    array = newArray;
    for (int i = arraySize; i < oldArray.length; i++) {
      reinsert(i + 1.0, oldArray[i]);
    }
    for (int slot = 0; slot < oldUsedSlots; slot += 2) {
      reinsert(requireNonNull(oldEntries[slot]), oldEntries[slot + 1]);
    }
    if (budget != null) {
      budget.charge(array, arrayBytes);
      budget.charge(entries, hashBytes);
    }
  }

  private void reinsert(Object key, @Nullable Object value) {
    if (value == null) {
      return;
    }
    int index = arrayIndex(key);
    if (index > 0 && index <= array.length) {
      array[index - 1] = value;
    } else {
      append(key, value);
    }
  }

  private void allocateHash(int size) {
    int slots = 2 * ceilingPowerOfTwo(size);
    int[] newLinks = slots == 0 ? NO_LINKS : new int[slots];
    entries = slots == 0 ? NO_SLOTS : new Object[slots];
    links = newLinks;
    usedSlots = 0;
  }

  private static int ceilingPowerOfTwo(int size) {
    return size <= 1 ? size : Integer.highestOneBit(size - 1) << 1;
  }
}
