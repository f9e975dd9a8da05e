package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.reply.BulkSink;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Up to about a thousand byte strings in order: a chunk of a list, or a whole small hash or set.
 *
 * <p>Short strings lie side by side in one array, so the collector has three objects to trace
 * however many there are. The string in slot {@code s} runs from {@code starts[s]} to {@code
 * starts[s + 1]}. A long one takes no bytes there, and is kept by reference in {@code
 * references[s]}. Spare slots and bytes lie at both ends.
 */
public final class StringRun implements Chunk, Strings {
  public static final int MAX_PACKED_LENGTH = 256;

  /** Offsets are stored as {@code char}s, which can address this much and its spare room. */
  private static final int MAX_PACKED_BYTES = 16 * 1024;

  private static final int MAX_RESERVED_SLOTS = 1024;
  private static final int MIN_SPARE_SLOTS = 3;
  private static final int MIN_SPARE_BYTES = 16;
  private static final int SLOTS_NEVER_SHRUNK = 32;
  private static final int FIXED_BYTES = Heap.objectBytes(88);
  private static final char[] NO_SLOTS = {0};

  /** Which of the values that share this run may change it. */
  private final @Nullable Object owner;

  private byte[] packed = Bytes.EMPTY;
  private char[] starts = NO_SLOTS;
  private byte @Nullable [] @Nullable [] references;
  private long referencedBytes;
  private int head;
  private int tail;

  public StringRun(@Nullable Object owner) {
    this.owner = owner;
  }

  /**
   * Whether this owner may change the run in place. Any other shares it, and must copy it first.
   */
  public boolean isOwnedBy(@Nullable Object candidate) {
    return owner == candidate;
  }

  public StringRun copyFor(@Nullable Object newOwner) {
    StringRun copy = new StringRun(newOwner);
    copy.layOut(this, 0, 0, 0, 0);
    return copy;
  }

  @Override
  public StringRun load() {
    return this;
  }

  @Override
  public int size() {
    return tail - head;
  }

  public int packedBytes() {
    return starts[tail] - starts[head];
  }

  @Override
  public long heapBytes() {
    int slotBytes = references == null ? Character.BYTES : Character.BYTES + Heap.REFERENCE_BYTES;
    return FIXED_BYTES + packed.length + starts.length * slotBytes + referencedBytes;
  }

  @Override
  public byte[] get(int index) {
    int slot = head + index;
    byte[] reference = referenceAt(slot);
    return reference != null
        ? reference
        : Arrays.copyOfRange(packed, starts[slot], starts[slot + 1]);
  }

  @Override
  public int lengthOf(int index) {
    byte[] reference = referenceAt(head + index);
    return reference != null ? reference.length : lengthAt(head + index);
  }

  @Override
  public void writeTo(BulkSink reply, int index) {
    int slot = head + index;
    byte[] reference = referenceAt(slot);
    if (reference != null) {
      reply.bulk(reference);
    } else {
      reply.bulk(packed, starts[slot], lengthAt(slot));
    }
  }

  @Override
  public void writeTo(EffectWriter effect, int index) {
    int slot = head + index;
    byte[] reference = referenceAt(slot);
    if (reference != null) {
      effect.putBytes(reference);
    } else {
      effect.putBytes(packed, starts[slot], lengthAt(slot));
    }
  }

  @Override
  public int indexOf(byte[] string, int from, int step) {
    for (int slot = head + from; slot >= head && slot < tail; slot += step) {
      if (holds(slot, string)) {
        return slot - head;
      }
    }
    return -1;
  }

  public boolean holdsAt(int index, byte[] string) {
    return holds(head + index, string);
  }

  /** Whether this string can be added without laying the run out anew. */
  public boolean hasRoom(End end, byte[] string) {
    return hasRoom(end, 1, packedLength(string));
  }

  /** Makes room on the right for these strings, as far as one run packs them. */
  public void reserve(List<byte[]> strings) {
    int slots = Math.min(strings.size(), MAX_RESERVED_SLOTS);
    int bytes = 0;
    for (int i = 0; i < slots && bytes < MAX_PACKED_BYTES; i++) {
      bytes += packedLength(strings.get(i));
    }
    reserve(slots, bytes);
  }

  public void reserve(int slots, int bytes) {
    layOut(this, 0, 0, slots, bytes);
  }

  /** Adds a copy of a range on the right. */
  public void append(byte[] bytes, int offset, int length) {
    int start = starts[tail];
    if (length <= MAX_PACKED_LENGTH && start <= MAX_PACKED_BYTES && hasRoom(End.RIGHT, 1, length)) {
      Bytes.copy(bytes, offset, packed, start, length);
      starts[++tail] = (char) (start + length);
    } else {
      add(End.RIGHT, Arrays.copyOfRange(bytes, offset, offset + length));
    }
  }

  /** Removes everything, and keeps the room. */
  public void clear() {
    release(head, tail);
    tail = head;
  }

  /** Whether every {@code step}th string has a hash of its own, which proves them distinct. */
  public boolean hashesDiffer(int step, long seed) {
    int[] table = new int[Integer.highestOneBit(size() / step + 1) * 4];
    for (int slot = head; slot < tail; slot += step) {
      byte[] reference = referenceAt(slot);
      int hash =
          reference == null
              ? ByteHash.of(seed, packed, starts[slot], lengthAt(slot))
              : ByteHash.of(seed, reference, 0, reference.length);
      int place = hash & (table.length - 1);
      while (table[place] != 0 && table[place] != hash) {
        place = (place + 1) & (table.length - 1);
      }
      if (table[place] == hash) {
        return false;
      }
      table[place] = hash;
    }
    return true;
  }

  /** As {@link Longs#parseOrMin}; a string that is kept by reference counts as no number. */
  public long numberOrMin(int index) {
    return Longs.parseOrMin(packed, starts[head + index], lengthAt(head + index));
  }

  public void add(End end, byte[] string) {
    int length = packedLength(string);
    makeRoom(end, 1, length);
    if (end == End.LEFT) {
      head--;
      starts[head] = (char) (starts[head + 1] - length);
      fill(head, string);
    } else {
      tail++;
      starts[tail] = (char) (starts[tail - 1] + length);
      fill(tail - 1, string);
    }
  }

  public void insert(int index, byte[] string) {
    int length = packedLength(string);
    makeRoom(End.RIGHT, 1, length);
    shift(head + index, 1, length);
    fill(head + index, string);
  }

  public void set(int index, byte[] string) {
    int growth = packedLength(string) - lengthAt(head + index);
    if (growth != 0) {
      makeRoom(End.RIGHT, 0, growth);
      shift(head + index + 1, 0, growth);
    }
    release(head + index, head + index + 1);
    fill(head + index, string);
  }

  public void remove(int index, int count) {
    int from = head + index;
    int to = from + count;
    release(from, to);
    if (from == head) {
      head = to;
    } else if (to == tail) {
      tail = from;
    } else {
      shift(to, -count, starts[from] - starts[to]);
    }
    if (starts.length > SLOTS_NEVER_SHRUNK && size() * 8 < starts.length) {
      layOut(this, 0, 0, 0, 0);
    }
  }

  /** Removes strings from one end. */
  public void drop(End end, int count) {
    remove(end == End.LEFT ? 0 : size() - count, count);
  }

  private boolean holds(int slot, byte[] string) {
    int length = lengthAt(slot);
    if (length == 0) {
      byte[] reference = referenceAt(slot);
      return reference == null ? string.length == 0 : Arrays.equals(reference, string);
    }
    int end = starts[slot + 1];
    // Ids and field names tend to share their first bytes, so the last is compared first.
    return length == string.length
        && packed[end - 1] == string[length - 1]
        && Arrays.equals(packed, end - length, end, string, 0, length);
  }

  private int lengthAt(int slot) {
    return starts[slot + 1] - starts[slot];
  }

  private byte @Nullable [] referenceAt(int slot) {
    return references == null ? null : references[slot];
  }

  private int packedLength(byte[] string) {
    return string.length <= MAX_PACKED_LENGTH && packedBytes() <= MAX_PACKED_BYTES
        ? string.length
        : 0;
  }

  /** Stores a string in a slot that already spans its packed length. */
  private void fill(int slot, byte[] string) {
    if (lengthAt(slot) == string.length) {
      System.arraycopy(string, 0, packed, starts[slot], string.length);
      return;
    }
    if (references == null) {
      references = new byte[starts.length][];
    }
    references[slot] = string;
    referencedBytes += Bytes.heapBytes(string.length);
  }

  private void release(int fromSlot, int toSlot) {
    for (int slot = fromSlot; references != null && slot < toSlot; slot++) {
      byte[] reference = references[slot];
      if (reference != null) {
        referencedBytes -= Bytes.heapBytes(reference.length);
        references[slot] = null;
      }
    }
  }

  /** Moves everything from a slot on to the right, or to the left by negative amounts. */
  private void shift(int fromSlot, int slots, int bytes) {
    int start = starts[fromSlot];
    System.arraycopy(packed, start, packed, start + bytes, starts[tail] - start);
    System.arraycopy(starts, fromSlot, starts, fromSlot + slots, tail + 1 - fromSlot);
    for (int slot = fromSlot + slots; slot <= tail + slots; slot++) {
      starts[slot] = (char) (starts[slot] + bytes);
    }
    if (references != null) {
      System.arraycopy(references, fromSlot, references, fromSlot + slots, tail - fromSlot);
      int vacated = slots > 0 ? fromSlot : tail + slots;
      Arrays.fill(references, vacated, vacated + Math.abs(slots), null);
    }
    tail += slots;
  }

  private int spareSlots(End end) {
    return end == End.LEFT ? head : starts.length - 1 - tail;
  }

  private int spareBytes(End end) {
    return end == End.LEFT ? starts[head] : packed.length - starts[tail];
  }

  private boolean hasRoom(End end, int slots, int bytes) {
    return spareSlots(end) >= slots && spareBytes(end) >= bytes;
  }

  private void makeRoom(End end, int slots, int bytes) {
    if (!hasRoom(end, slots, bytes)) {
      grow(end, bytes);
    }
  }

  private void grow(End end, int neededBytes) {
    int slots = size() / 2 + MIN_SPARE_SLOTS;
    int bytes = neededBytes + packedBytes() / 2 + MIN_SPARE_BYTES;
    // The other end keeps some of its room, or adding at each in turn would copy every time.
    End other = end.opposite();
    int otherSlots = Math.min(spareSlots(other), slots / 2);
    int otherBytes = Math.min(spareBytes(other), bytes / 2);
    if (end == End.LEFT) {
      layOut(this, slots, bytes, otherSlots, otherBytes);
    } else {
      layOut(this, otherSlots, otherBytes, slots, bytes);
    }
  }

  /** Takes the strings of {@code source} into new arrays with this much room on each side. */
  private void layOut(
      StringRun source, int leftSlots, int leftBytes, int rightSlots, int rightBytes) {
    int size = source.size();
    int firstByte = source.starts[source.head];
    byte[] newPacked = new byte[leftBytes + source.packedBytes() + rightBytes];
    System.arraycopy(source.packed, firstByte, newPacked, leftBytes, source.packedBytes());
    char[] newStarts = new char[leftSlots + size + rightSlots + 1];
    System.arraycopy(source.starts, source.head, newStarts, leftSlots, size + 1);
    if (leftBytes != firstByte) {
      for (int slot = leftSlots; slot <= leftSlots + size; slot++) {
        newStarts[slot] = (char) (newStarts[slot] - firstByte + leftBytes);
      }
    }
    byte[] @Nullable [] newReferences = null;
    if (source.references != null && source.referencedBytes > 0) {
      newReferences = new byte[newStarts.length][];
      System.arraycopy(source.references, source.head, newReferences, leftSlots, size);
    }
    packed = newPacked;
    starts = newStarts;
    references = newReferences;
    referencedBytes = source.referencedBytes;
    head = leftSlots;
    tail = leftSlots + size;
  }
}
