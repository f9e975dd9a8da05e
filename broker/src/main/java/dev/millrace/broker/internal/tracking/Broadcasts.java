package dev.millrace.broker.internal.tracking;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.session.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The prefixes of broadcast tracking. Each gathers the keys that a step changes into one message.
 */
final class Broadcasts {
  private static final int PREFIX_BYTES = Heap.objectBytes(350);

  private final NavigableMap<byte[], Prefix> prefixes = new TreeMap<>(Arrays::compareUnsigned);
  private final Map<byte[], Prefix> pending = new TreeMap<>(Arrays::compareUnsigned);

  private static final class Prefix {
    final Set<Tracker> trackers = new LinkedHashSet<>();

    /** The changed keys, each with its writer, or null if no one session made the change. */
    final Map<byte[], @Nullable Session> changes = new TreeMap<>(Arrays::compareUnsigned);

    void note(byte[] key, @Nullable Session writer) {
      changes.put(key, changes.getOrDefault(key, writer) == writer ? writer : null);
    }

    List<byte[]> keysFor(Tracker tracker) {
      List<byte[]> keys = new ArrayList<>();
      Restrictions restrictions = Restrictions.of(tracker.session);
      changes.forEach(
          (key, writer) -> {
            if (tracker.hearsOfWriteBy(writer)
                && (restrictions == null || restrictions.mayRead(key))) {
              keys.add(key);
            }
          });
      return keys;
    }
  }

  void add(Tracker tracker, byte[] prefix) {
    if (tracker.prefixes.add(prefix)) {
      tracker.prefixBytes += PREFIX_BYTES + (long) prefix.length;
    }
    prefixes.computeIfAbsent(prefix, unused -> new Prefix()).trackers.add(tracker);
  }

  void removeAll(Tracker tracker) {
    for (byte[] prefix : tracker.prefixes) {
      Set<Tracker> trackers = Objects.requireNonNull(prefixes.get(prefix)).trackers;
      trackers.remove(tracker);
      if (trackers.isEmpty()) {
        prefixes.remove(prefix);
      }
    }
    tracker.prefixes.clear();
    tracker.prefixBytes = 0;
  }

  int prefixCount() {
    return prefixes.size();
  }

  /** Each probe of the tree finds a shorter match or shortens the search, so few are needed. */
  void keyChanged(byte[] key, @Nullable Session writer) {
    Map.Entry<byte[], Prefix> candidate = prefixes.floorEntry(key);
    while (candidate != null) {
      byte[] prefix = candidate.getKey();
      int shared = Arrays.mismatch(prefix, key);
      if (shared < 0 || shared == prefix.length) {
        candidate.getValue().note(key, writer);
        pending.put(prefix, candidate.getValue());
        candidate = prefixes.lowerEntry(prefix);
      } else {
        candidate = prefixes.floorEntry(Arrays.copyOf(key, shared));
      }
    }
  }

  void send() {
    for (Prefix prefix : pending.values()) {
      for (Tracker tracker : prefix.trackers) {
        List<byte[]> keys = prefix.keysFor(tracker);
        if (!keys.isEmpty()) {
          tracker.invalidate(keys);
        }
      }
      prefix.changes.clear();
    }
    pending.clear();
  }
}
