package dev.millrace.cluster.fabric;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.move.Plan;
import org.jspecify.annotations.Nullable;

/** Derives a plan once for each version of the catalog. Any thread may call. */
final class PlanCache {
  private long version;
  private @Nullable Plan plan;

  synchronized Plan of(Catalog catalog) {
    if (plan == null || version != catalog.version()) {
      plan = Plan.of(catalog);
      version = catalog.version();
    }
    return plan;
  }
}
