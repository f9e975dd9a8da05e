package dev.millrace.cluster.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.HashSlot;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Consistent hashing with virtual nodes and bounded loads. The slots form a ring. A shard's virtual
 * nodes hash to points on it, and each takes a short arc from its point onwards.
 *
 * <p>Arcs of random length would leave a hundred shards far from even. So an arc passes over the
 * slots of shards that have given their share, and all shards end within one slot of each other.
 * That makes the map depend on the order of changes, which is why it is stored.
 */
public final class Ring {
  /** More would spread a move wider, and lengthen {@code CLUSTER SLOTS}. */
  private static final int VIRTUAL_NODES = 16;

  private static final int MIN_ARC_SLOTS = 16;

  private Ring() {}

  public static SlotMap of(List<String> shards) {
    String[] owners = new String[HashSlot.COUNT];
    Arrays.fill(owners, shards.get(0));
    SlotMap map = new SlotMap(owners);
    for (String shard : shards.subList(1, shards.size())) {
      map = adding(map, shard);
    }
    return map;
  }

  /** The only slots that move are those that the new shard takes. */
  public static SlotMap adding(SlotMap map, String shard) {
    Map<String, Integer> sizes = sizes(map);
    int share = HashSlot.COUNT / (sizes.size() + 1);
    String[] owners = map.toArray();
    take(owners, shard, level(sizes, share, -1));
    return new SlotMap(owners);
  }

  /** The only slots that move are those of the shard that goes. Another shard must remain. */
  public static SlotMap removing(SlotMap map, String shard) {
    Map<String, Integer> sizes = sizes(map);
    int freed = requireNonNull(sizes.remove(shard));
    String[] owners = map.toArray();
    level(sizes, freed, 1)
        .forEach((heir, count) -> take(owners, heir, new HashMap<>(Map.of(shard, count))));
    return new SlotMap(owners);
  }

  private static Map<String, Integer> sizes(SlotMap map) {
    Map<String, Integer> sizes = new TreeMap<>();
    map.byShard().forEach((shard, slots) -> sizes.put(shard, slots.cardinality()));
    return sizes;
  }

  /** Adds slots to the smallest shards, or takes them from the largest, and counts each's part. */
  private static Map<String, Integer> level(Map<String, Integer> sizes, int slots, int step) {
    Map<String, Integer> parts = new TreeMap<>();
    for (int i = 0; i < slots; i++) {
      String shard =
          Collections.min(sizes.entrySet(), Comparator.comparingInt(size -> size.getValue() * step))
              .getKey();
      sizes.merge(shard, step, Integer::sum);
      parts.merge(shard, 1, Integer::sum);
    }
    return parts;
  }

  /** Has a shard's virtual nodes take all that is owed to it. */
  private static void take(String[] owners, String taker, Map<String, Integer> owed) {
    int left = owed.values().stream().mapToInt(Integer::intValue).sum();
    int arc = Math.max(MIN_ARC_SLOTS, (left + VIRTUAL_NODES - 1) / VIRTUAL_NODES);
    for (int virtualNode = 0; left > 0; virtualNode++) {
      int slot = point(taker, virtualNode);
      for (int taken = 0; taken < arc && left > 0; slot = (slot + 1) % HashSlot.COUNT) {
        if (owed.getOrDefault(owners[slot], 0) > 0) {
          owed.merge(owners[slot], -1, Integer::sum);
          owners[slot] = taker;
          taken++;
          left--;
        }
      }
    }
  }

  private static int point(String shard, int virtualNode) {
    UUID digest = UUID.nameUUIDFromBytes((shard + " " + virtualNode).getBytes(UTF_8));
    return Math.floorMod(digest.getLeastSignificantBits(), HashSlot.COUNT);
  }
}
