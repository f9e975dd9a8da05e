// Judges the broker's state: what is wrong, why, and what to do.
import { h } from "./dom.js";

/** @import { Visit } from "./visit.js" */
/** @typedef {Record<string, string>} Info the fields of INFO */
/** @typedef {{ tone: "failed" | "delayed" | "accent", title: string, cause: string }} Finding */

/** The share of a limit from which the broker counts as near it. */
export const NEAR = 0.9;
const HEALTH_INTERVAL_MILLIS = 2000;

/**
 * Repeats a problem that /health names. As every view has it, every view notices an outage.
 * @param {Visit} visit
 */
export function healthNotice(visit) {
  return visit.live(HEALTH_INTERVAL_MILLIS, async () => {
    /** @type {{ health: string }} */
    const { health } = await visit.get("status", { db: undefined, shard: undefined });
    return [
      health !== "ready" &&
        visit.view !== "overview" &&
        h(
          "p",
          { class: "caution health" },
          `The broker's health: ${health}. `,
          visit.link("overview", {}, "See why"),
        ),
    ];
  });
}
