package dev.millrace.cluster.catalog;

import dev.millrace.broker.internal.jobs.route.ExpiryRoutes;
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

  /** The routes must stay small, because every change of the catalog carries all of them. */
  private static final int MAX_BYTES = 128 * 1024;

  public static final String LIMITS =
      "a cluster has at most %d expiry routes, of %d bytes in all"
          .formatted(ExpiryRoutes.MAX_ROUTES, MAX_BYTES);

  public boolean areWithinLimits() {
    return byName.size() <= ExpiryRoutes.MAX_ROUTES
        && byName.values().stream().mapToLong(String::length).sum() <= MAX_BYTES;
  }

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
