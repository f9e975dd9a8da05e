// The overview's cards on memory, disk and a migration.
import { h } from "./dom.js";
import { bytes, compact, count, duration } from "./format.js";
import { card, empty, facts, quiet } from "./parts.js";
import { NEAR } from "./verdict.js";

/** @import { Info } from "./verdict.js" */

/**
 * @param {Info} info
 * @param {number} evictionsPerSecond
 */
export function memoryCard(info, evictionsPerSecond) {
  const spillable = Number(info.used_memory_spillable);
  const rate = evictionsPerSecond > 0 ? `, now ${compact(evictionsPerSecond)} a second` : "";
  return card(
    "Data in memory",
    gauge(Number(info.used_memory), Number(info.maxmemory), spillable),
    facts({
      "Can move to disk": info.block_files_size && bytes(spillable),
      "Eviction policy": info.maxmemory_policy,
      "Evicted keys": count(info.evicted_keys ?? 0) + rate,
    }),
  );
}

/** @param {Info} info */
export function diskCard(info) {
  if (!info.maxdisk) {
    return card("Data on disk", empty("This broker keeps its data in memory only."));
  }
  /** @param {string} field */
  const size = (field) => info[field] && bytes(Number(info[field]));
  return card(
    "Data on disk",
    gauge(Number(info.used_disk), Math.max(0, Number(info.maxdisk) - Number(info.disk_reserve))),
    facts({
      "Moved from memory": `${size("spilled_data")}, in block files of ${size("block_files_size") ?? "0 B"}`,
      "Snapshot and journal": size("aof_current_size"),
      "Further reserve": `${size("disk_reserve")} for consumers`,
    }),
  );
}

/**
 * Only the primary knows how much it has yet to send, so the lag here is the least that there is.
 * @param {Info} info
 */
export function migrationCard(info) {
  if (!info.master_link_stopped) {
    return false;
  }
  const isUp = info.master_link_status === "up";
  const silentSeconds =
    info.master_sync_last_io_seconds_ago ??
    info.master_link_down_since_seconds ??
    info.master_last_io_seconds_ago;
  const lagBytes = Math.max(
    0,
    Number(info.slave_read_repl_offset) - Number(info.slave_repl_offset),
  );
  return card(
    "Migration",
    facts({
      Primary: `${info.master_host}:${info.master_port}`,
      "Copied so far": info.master_sync_read_bytes && bytes(Number(info.master_sync_read_bytes)),
      Lag: isUp ? `${bytes(lagBytes)} received, not yet applied` : "unknown",
      "Last contact":
        Number(silentSeconds) > 0 ? `${duration(Number(silentSeconds) * 1000)} ago` : "now",
      Offset: info.slave_repl_offset,
    }),
    quiet("It has caught up when this offset equals the primary's master_repl_offset."),
  );
}

/**
 * @param {number} usedBytes
 * @param {number} limitBytes from which producers are refused
 * @param {number} movableBytes the part that makes way before they are
 */
function gauge(usedBytes, limitBytes, movableBytes = 0) {
  const heldBytes = usedBytes - movableBytes;
  const tone =
    heldBytes > limitBytes ? "failed" : heldBytes > NEAR * limitBytes ? "delayed" : "accent";
  return h(
    "div",
    { class: "gauge", "data-tone": tone },
    h("p", {}, h("b", {}, bytes(usedBytes)), quiet(` of ${bytes(limitBytes)}`)),
    h("progress", { max: Math.max(1, limitBytes), value: usedBytes, "aria-hidden": "true" }),
  );
}
