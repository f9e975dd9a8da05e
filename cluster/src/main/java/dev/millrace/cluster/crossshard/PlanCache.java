package dev.millrace.cluster.crossshard;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.move.SlotPlan;
import org.jspecify.annotations.Nullable;

/** Derives a plan once for each version of the catalog. Any thread may call. */
final class PlanCache {
  private long version;
  private @Nullable SlotPlan plan;

  synchronized SlotPlan of(Catalog catalog) {
    if (plan == null || version != catalog.version()) {
      plan = SlotPlan.of(catalog);
      version = catalog.version();
    }
    return plan;
  }
}
