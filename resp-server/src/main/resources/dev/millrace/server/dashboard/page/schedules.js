// What the timeline and a queue's page say of a schedule.
import { h } from "./dom.js";
import { duration, timeIn } from "./format.js";
import { quiet } from "./parts.js";

/**
 * @typedef {{
 *   name: string, every?: number, cron?: string, tz?: string,
 *   next?: number, end?: number, limit?: number, count: number, error?: string,
 * }} Schedule
 */

/**
 * Its rule, and for a cron expression the next tick in the zone that the expression is read in.
 * @param {Schedule} schedule
 */
export function ruleOf({ every, cron, tz = "UTC", next }) {
  if (every) {
    return quiet(`every ${duration(every)}`);
  }
  const there = next !== undefined && timeIn(next, tz);
  return quiet(there ? `${cron}` : `${cron} ${tz}`, there && h("div", {}, `next at ${there}`));
}
