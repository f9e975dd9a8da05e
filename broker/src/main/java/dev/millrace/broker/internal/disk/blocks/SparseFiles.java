package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.disk.DiskReserve;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How much of each file the last snapshot named, and so which files the next one should empty by
 * moving their blocks. It never changes, so any thread may call.
 */
final class SparseFiles {
  /** Less than this is not worth a snapshot, nor moving blocks, unless the disk is nearly full. */
  static final long MIN_GAIN_BYTES = 16 << 20;

  static final SparseFiles NONE = new SparseFiles(Map.of(), Map.of(), Set.of());

  /** Each round frees its files before the next copies more, which bounds the extra space. */
  private static final long MAX_MOVED_BYTES = 256 << 20;

  /** The files to empty, and what that frees. */
  record Plan(Set<Integer> files, long gainBytes) {
    static final Plan NOTHING = new Plan(Set.of(), 0);
  }

  private record Use(int file, long size, long namedBytes) {
    long wasteBytes() {
      return Math.max(0, size - namedBytes);
    }
  }

  private final List<Use> sparsestFirst;
  private final long liveBytes;
  private final long wasteBytes;

  /**
   * The files that a snapshot failed to empty, as when one is damaged. They are tried again, but
   * must not call for one snapshot after another.
   */
  private final Set<Integer> stuck;

  private SparseFiles(Map<Integer, Long> sizes, Map<Integer, Long> namedBytes, Set<Integer> stuck) {
    this.stuck = stuck;
    sparsestFirst =
        namedBytes.entrySet().stream()
            .map(use -> new Use(use.getKey(), sizes.getOrDefault(use.getKey(), 0L), use.getValue()))
            .filter(use -> use.wasteBytes() > use.size / 16)
            .sorted(Comparator.comparingDouble(use -> (double) use.namedBytes / use.size))
            .toList();
    liveBytes = namedBytes.values().stream().mapToLong(Long::longValue).sum();
    wasteBytes = sparsestFirst.stream().mapToLong(Use::wasteBytes).sum();
  }

  /** What holds after a further snapshot. */
  SparseFiles after(BlockCensus census) {
    Set<Integer> stillStuck =
        census.namedBytes.keySet().stream()
            .filter(file -> stuck.contains(file) || census.planned.contains(file))
            .collect(Collectors.toSet());
    return new SparseFiles(census.sizes, census.namedBytes, stillStuck);
  }

  /** Whether an eighth more than the blocks is stored in sparse files. It is cheap. */
  boolean isWasteful() {
    return wasteBytes > Math.max(MIN_GAIN_BYTES, liveBytes / 8);
  }

  /** It aims for half the waste that sets it off, or for none if the disk needs the space. */
  Plan plan(DiskReserve space) {
    boolean isNeeded = wasteBytes > 0 && wasteBytes > space.headroomBytes();
    if (!isNeeded && !isWasteful()) {
      return Plan.NOTHING;
    }
    long surplusBytes = wasteBytes - (isNeeded ? 0 : liveBytes / 16);
    long roomBytes = Math.min(MAX_MOVED_BYTES, space.compactionRoomBytes());
    Set<Integer> chosen = new HashSet<>();
    long gainBytes = 0;
    // The stuck files come last, so that they do not take the room of the others.
    for (boolean takesStuck : List.of(false, true)) {
      for (Use use : sparsestFirst) {
        if (stuck.contains(use.file) == takesStuck
            && gainBytes < surplusBytes
            && use.namedBytes <= roomBytes) {
          chosen.add(use.file);
          roomBytes -= use.namedBytes;
          gainBytes += takesStuck ? 0 : use.wasteBytes();
        }
      }
    }
    return new Plan(chosen, gainBytes);
  }
}
