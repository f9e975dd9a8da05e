package dev.millrace.cluster.catalog;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.SlotRange;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The shard of each hash slot. It is immutable. */
public final class SlotMap {
  private final String[] shards;

  SlotMap(String[] shards) {
    this.shards = shards;
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static SlotMap fromRanges(Map<String, List<int[]>> ranges) {
    String[] shards = new String[HashSlot.COUNT];
    ranges.forEach(
        (shard, runs) -> runs.forEach(run -> Arrays.fill(shards, run[0], run[1] + 1, shard)));
    return new SlotMap(shards);
  }

  @JsonValue
  Map<String, List<int[]>> toRanges() {
    Map<String, List<int[]>> ranges = new TreeMap<>();
    byShard()
        .forEach(
            (shard, slots) ->
                ranges.put(
                    shard,
                    SlotRange.of(slots).stream()
                        .map(range -> new int[] {range.first(), range.last()})
                        .toList()));
    return ranges;
  }

  /** The id of the slot's shard. */
  public String shardOf(int slot) {
    return shards[slot];
  }

  public BitSet slotsOf(String shard) {
    return where(slot -> shards[slot].equals(shard));
  }

  /** The slots of each shard that has any. */
  public Map<String, BitSet> byShard() {
    Map<String, BitSet> slots = new TreeMap<>();
    for (int slot = 0; slot < shards.length; slot++) {
      slots.computeIfAbsent(shards[slot], unused -> new BitSet()).set(slot);
    }
    return slots;
  }

  /** The slots that the other map gives to another shard. */
  public BitSet differences(SlotMap other) {
    return where(slot -> !shards[slot].equals(other.shards[slot]));
  }

  public SlotMap with(BitSet slots, String shard) {
    String[] changed = toArray();
    slots.stream().forEach(slot -> changed[slot] = shard);
    return new SlotMap(changed);
  }

  String[] toArray() {
    return shards.clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SlotMap map && Arrays.equals(shards, map.shards);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(shards);
  }

  private static BitSet where(IntPredicate test) {
    BitSet slots = new BitSet(HashSlot.COUNT);
    IntStream.range(0, HashSlot.COUNT).filter(test).forEach(slots::set);
    return slots;
  }
}
