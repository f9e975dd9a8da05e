// Judges the broker's state: what is wrong, why, and what to do.
import { h } from "./dom.js";
import { count } from "./format.js";

/** @import { Visit } from "./visit.js" */
/** @typedef {Record<string, string>} Info the fields of INFO */
/** @typedef {{ tone: "failed" | "delayed" | "accent" | "completed", title: string, cause: string }} Finding */

/** The share of a limit from which the broker counts as near it. */
export const NEAR = 0.9;
const HEALTH_INTERVAL_MILLIS = 2000;

/**
 * The worst finding as the headline, and the others after it.
 * @param {{ health: string, info: Info, haltedGroups: number, isEvicting: boolean }} state
 */
export function verdict(state) {
  const findings = [...faults(state), ...warnings(state)];
  /** @type {Finding} */
  const well = {
    tone: "completed",
    title: "The broker is healthy",
    cause:
      state.info.role === "master"
        ? "It accepts producers and serves consumers."
        : "This replica follows its shard's leader, which takes the writes.",
  };
  return h(
    "section",
    { class: "card verdict", "data-tone": (findings[0] ?? well).tone, role: "status" },
    ...(findings.length > 0 ? findings : [well]).map(({ tone, title, cause }) =>
      h("div", {}, h("h2", { "data-tone": tone }, title), h("p", {}, cause)),
    ),
  );
}

/**
 * What keeps the broker from serving some clients.
 * @param {{ health: string, info: Info }} state
 * @returns {Generator<Finding>}
 */
function* faults({ health, info }) {
  const error = `Producers get: ${info.producer_error}`;
  if (info.master_link_stopped) {
    yield migration(info);
  } else if (info.aof_last_write_status === "err") {
    yield failed("Storage refuses writes", `The journal cannot be written. ${error}`);
  } else if (info.role === "master" && info.accepting_producers === "0") {
    const what = info.producer_error?.startsWith("OOM") ? "Memory" : "The disk";
    yield failed(`${what} is full: producers are refused`, `Consumers are still served. ${error}`);
  } else if (health !== "ready") {
    // The figures are those of one shard, and the health is that of all on the node.
    const title = health.startsWith("ready")
      ? "The broker holds back some clients"
      : "The broker is not ready";
    yield failed(title, `Its health: ${health}.`);
  }
}

/**
 * @param {Info} info
 * @returns {Finding}
 */
function migration(info) {
  const primary = `${info.master_host}:${info.master_port}`;
  const cause = info.master_link_error ?? "No connection has been made yet.";
  if (info.master_link_stopped === "1") {
    return failed(
      `The migration from ${primary} has stopped`,
      `${cause} Mend the cause, and send REPLICAOF again.`,
    );
  }
  const refusal = "This broker refuses writes until REPLICAOF NO ONE.";
  if (info.master_sync_in_progress === "1") {
    return warning(`Copying the data of ${primary}`, refusal);
  }
  return info.master_link_status === "up"
    ? { tone: "accent", title: `Following ${primary}`, cause: refusal }
    : failed(`The link to ${primary} is down`, `It is tried again every second. ${cause}`);
}

/**
 * @param {{ info: Info, haltedGroups: number, isEvicting: boolean }} state
 * @returns {Generator<Finding>}
 */
function* warnings({ info, haltedGroups, isEvicting }) {
  /** @param {string} field */
  const figure = (field) => Number(info[field] ?? 0);
  const isFull = /^(OOM|MISCONF)/.test(info.producer_error ?? "");
  const heldBytes = figure("used_memory") - figure("used_memory_spillable");
  if (isEvicting) {
    yield warning(
      "Keys are being evicted",
      `The data has reached maxmemory, and the policy is ${info.maxmemory_policy}.`,
    );
  } else if (!isFull && heldBytes > NEAR * figure("maxmemory")) {
    yield warning(
      "Memory is nearly full",
      "At the limit, finished jobs are trimmed. Then keys are evicted if a policy allows it, or producers are refused.",
    );
  }
  if (
    !isFull &&
    info.maxdisk &&
    figure("used_disk") > NEAR * (figure("maxdisk") - figure("disk_reserve"))
  ) {
    yield warning(
      "The disk is nearly full",
      "Work off the backlog, free some space, or raise maxdisk.",
    );
  }
  if (figure("connected_clients") > NEAR * figure("maxclients")) {
    yield warning(
      "Connections are nearly used up",
      `${count(figure("connected_clients"))} are open, and maxclients is ${count(figure("maxclients"))}.`,
    );
  }
  if (info.rdb_last_bgsave_status === "err") {
    yield warning(
      "The last snapshot failed",
      "The journal grows until one succeeds. The server's log has the cause.",
    );
  }
  if (figure("set_aside_items") > 0) {
    yield warning(
      "Something has failed, and is set aside",
      `Items: ${count(figure("set_aside_items"))}. The server's log names them.`,
    );
  }
  if (haltedGroups > 0) {
    yield warning(
      "Failed jobs halt their groups",
      `Halted groups in this database: ${count(haltedGroups)}. Retry or remove the failed jobs.`,
    );
  }
}

/** @type {(title: string, cause: string) => Finding} */
const failed = (title, cause) => ({ tone: "failed", title, cause });

/** @type {(title: string, cause: string) => Finding} */
const warning = (title, cause) => ({ tone: "delayed", title, cause });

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
        // The overview has a verdict, unless its user may not run INFO.
        (visit.view !== "overview" || document.querySelector("main .live > .problem")) &&
        h(
          "p",
          { class: "caution health" },
          `The broker's health: ${health}. `,
          visit.view !== "overview" && visit.link("overview", {}, "See why"),
        ),
    ];
  });
}
