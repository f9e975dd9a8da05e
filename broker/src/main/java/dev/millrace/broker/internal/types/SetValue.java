package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.StringRun;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.BulkSink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * A set. A small one has Redis's order: rising while it has held only integers, and from then on
 * the order of adding.
 */
public final class SetValue extends Value {
  public static final ValueType<SetValue> TYPE =
      new ValueType<>("set", 2, SetValue.class, seed -> new SetValue(seed, new IntegerEntries()));

  private static final int ADD = 0;
  private static final int REMOVE = 1;

  /**
   * Only {@link #describe} writes this effect. It keeps replay from sorting a set whose first
   * members are integers.
   */
  private static final int KEEP_ORDER = 2;

  private static final int OBJECT_BYTES = Heap.objectBytes(32);

  private final long seed;
  private Entries entries;

  private SetValue(long seed, Entries entries) {
    this.seed = seed;
    this.entries = entries;
  }

  public int size() {
    return entries.size();
  }

  public boolean contains(byte[] member) {
    return entries.contains(member);
  }

  /** Writes the members, with no header. */
  public void writeTo(BulkSink reply) {
    entries.writeTo(reply, true, false);
  }

  public void forEach(Consumer<byte[]> visitor) {
    entries.forEach((member, none) -> visitor.accept(member));
  }

  /** Visits members until the visitor returns false. */
  public void forEachWhile(Predicate<byte[]> visitor) {
    entries.forEachWhile((member, none) -> visitor.test(member));
  }

  /**
   * As {@link #forEachWhile}, for the members that all the others have, or with {@code present}
   * false, that they all lack.
   */
  public void forEachAgreed(List<SetValue> others, boolean present, Predicate<byte[]> visitor) {
    IntegerEntries numbers = entries instanceof IntegerEntries own ? own.fork() : null;
    List<Entries> probed = new ArrayList<>(others.size());
    for (SetValue other : others) {
      if (numbers != null && other.entries instanceof IntegerEntries its) {
        numbers.retain(its, present);
      } else {
        probed.add(other.entries);
      }
    }
    (numbers == null ? entries : numbers)
        .forEachWhile((member, none) -> !agree(probed, member, present) || visitor.test(member));
  }

  /** Visits the members of all the sets, and may visit one more than once. */
  public static void forEachOfAny(List<SetValue> sets, Consumer<byte[]> visitor) {
    // Sets of integers are merged as numbers, so their members come in order and once each.
    IntegerEntries numbers = new IntegerEntries();
    int merged = 0;
    while (merged < sets.size()
        && sets.get(merged).entries instanceof IntegerEntries its
        && numbers.absorb(its)) {
      merged++;
    }
    numbers.forEach((member, none) -> visitor.accept(member));
    sets.subList(merged, sets.size()).forEach(set -> set.forEach(visitor));
  }

  private static boolean agree(List<Entries> sets, byte[] member, boolean present) {
    for (int i = 0; i < sets.size(); i++) {
      if (sets.get(i).contains(member) != present) {
        return false;
      }
    }
    return true;
  }

  /** One step of a scan; see {@link ByteTable#scan}. */
  public long scan(long cursor, long count, Consumer<byte[]> visitor) {
    return entries.scan(cursor, count, seed, (member, none) -> visitor.accept(member));
  }

  public byte[] random(RandomGenerator random) {
    return entries.randomName(random);
  }

  public boolean add(byte[] member) {
    entries = entries.ableToHold(member, seed);
    boolean added = entries.put(member, Bytes.EMPTY);
    if (added) {
      record(ADD).putBytes(member);
    }
    return added;
  }

  /** A loader that adds members. */
  public BulkLoader bulkLoader() {
    return new BulkLoader(
        IntegerEntries.MAX_MEMBERS, Integer.MAX_VALUE, Long.MAX_VALUE, this::fill);
  }

  private void fill(StringRun members) {
    int taken = entries instanceof IntegerEntries numbers ? numbers.appendRising(members) : 0;
    for (int i = taken; i < members.size(); i++) {
      add(members.get(i));
    }
  }

  public boolean remove(byte[] member) {
    boolean removed = entries.remove(member);
    if (removed) {
      record(REMOVE).putBytes(member);
    }
    return removed;
  }

  @Override
  public String encoding() {
    if (entries instanceof IntegerEntries) {
      return "intset";
    }
    return entries instanceof RunEntries run && run.fitsListpack() ? "listpack" : "hashtable";
  }

  @Override
  public ValueType<SetValue> type() {
    return TYPE;
  }

  @Override
  public boolean isEmpty() {
    return entries.size() == 0;
  }

  @Override
  public long elementCount() {
    return size();
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + entries.heapBytes();
  }

  @Override
  public long copyableBytes() {
    return OBJECT_BYTES + entries.copyableBytes();
  }

  @Override
  public SetValue fork() {
    return new SetValue(seed, entries.fork());
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case ADD -> add(fields.getBytes());
      case REMOVE -> remove(fields.getBytes());
      case KEEP_ORDER -> entries = entries.copyInto(RunEntries.ofSet());
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    if (entries instanceof RunEntries) {
      out.begin(KEEP_ORDER);
    }
    forEach(member -> out.begin(ADD).putBytes(member));
  }
}
