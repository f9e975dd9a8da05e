package dev.millrace.broker.keyspace;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.effect.EffectWriter;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Small durable state that lives under no key, in named sections. Flushing a database leaves it.
 * Names hold one byte in each char. Whoever derives objects from it does so again after a restore.
 */
public final class Metadata {
  private final Changes changes;
  private final Map<String, Map<String, byte[]>> sections = new HashMap<>();

  Metadata(Changes changes) {
    this.changes = changes;
  }

  /** A section's values in the order that they were first put. */
  public Map<String, byte[]> section(String section) {
    return Collections.unmodifiableMap(sections.getOrDefault(section, Map.of()));
  }

  public void put(String section, String name, byte[] value) {
    writeName(changes.begin(Operation.PUT_METADATA), section, name).putBytes(value);
    sections.computeIfAbsent(section, unused -> new LinkedHashMap<>()).put(name, value);
  }

  public void remove(String section, String name) {
    Map<String, byte[]> values = sections.get(section);
    if (values != null && values.remove(name) != null) {
      writeName(changes.begin(Operation.REMOVE_METADATA), section, name);
    }
  }

  void clear() {
    sections.clear();
  }

  void describe(EffectWriter out) {
    sections.forEach(
        (section, values) ->
            values.forEach(
                (name, value) ->
                    writeName(out.putLong(Operation.PUT_METADATA), section, name).putBytes(value)));
  }

  private static EffectWriter writeName(EffectWriter out, String section, String name) {
    return out.putBytes(Bytes.of(section)).putBytes(Bytes.of(name));
  }
}
