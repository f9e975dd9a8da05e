package dev.millrace.cluster.catalog;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's expiry routes, which every shard copies. Strings hold one byte in each char.
 *
 * @param version grows with each change
 * @param byName each route in its stored form, in the order in which they are tried
 */
public record Routes(long version, Map<String, String> byName) {
  public static final Routes NONE = new Routes(0, Map.of());

  /** Returns these routes with the named one set, or deleted if {@code route} is null. */
  public Routes with(String name, @Nullable String route) {
    if (Objects.equals(byName.get(name), route)) {
      return this;
    }
    Map<String, String> changed = new LinkedHashMap<>(byName);
    changed.compute(name, (unused, old) -> route);
    return new Routes(version + 1, Collections.unmodifiableMap(changed));
  }
}
