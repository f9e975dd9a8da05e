package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Small durable state that lives under no key, in named sections. Flushing a database leaves it.
 * Names hold one byte in each char. Whoever derives objects from it does so again after a restore.
 */
public final class Metadata {
  // The estimate includes the parsed copy of each value that its user keeps.
  private static final int DERIVED_BYTES = 256;
  private static final int DERIVED_FACTOR = 2;

  private final Changes changes;
  private final Map<String, Map<String, byte[]>> sections = new HashMap<>();
  private long version;

  Metadata(Changes changes) {
    this.changes = changes;
  }

  /** Grows with every value that is put or removed. */
  public long version() {
    return version;
  }

  /** A section's values in the order that they were first put. */
  public Map<String, byte[]> section(String section) {
    return Collections.unmodifiableMap(sections.getOrDefault(section, Map.of()));
  }

  public void put(String section, String name, byte[] value) {
    preserve(section);
    version++;
    writeName(changes.begin(Operation.PUT_METADATA), section, name).putBytes(value);
    byte[] old =
        sections.computeIfAbsent(section, unused -> new LinkedHashMap<>()).put(name, value);
    changes.heapBytes += heapBytesOf(name, value) - (old == null ? 0 : heapBytesOf(name, old));
  }

  public void remove(String section, String name) {
    preserve(section);
    Map<String, byte[]> values = sections.get(section);
    byte[] old = values == null ? null : values.remove(name);
    if (old != null) {
      version++;
      changes.heapBytes -= heapBytesOf(name, old);
      writeName(changes.begin(Operation.REMOVE_METADATA), section, name);
    }
  }

  void clear() {
    for (Map<String, byte[]> values : sections.values()) {
      values.forEach((name, value) -> changes.heapBytes -= heapBytesOf(name, value));
    }
    sections.clear();
  }

  void describe(EffectWriter out) {
    sections.forEach(
        (section, values) ->
            values.forEach(
                (name, value) ->
                    writeName(out.putLong(Operation.PUT_METADATA), section, name).putBytes(value)));
  }

  /** The order of a section's values matters, so it is put back whole. */
  private void preserve(String section) {
    if (changes.savepoint != null) {
      Map<String, byte[]> before = new LinkedHashMap<>(section(section));
      changes.onRollBack(
          () -> {
            List.copyOf(section(section).keySet()).forEach(name -> remove(section, name));
            before.forEach((name, value) -> put(section, name, value));
          });
    }
  }

  private static long heapBytesOf(String name, byte[] value) {
    return DERIVED_BYTES + DERIVED_FACTOR * ((long) name.length() + value.length);
  }

  private static EffectWriter writeName(EffectWriter out, String section, String name) {
    return out.putBytes(Bytes.of(section)).putBytes(Bytes.of(name));
  }
}
