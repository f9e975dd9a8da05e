import { notPermitted } from "../account.js";
import { diskCard, memoryCard, migrationCard } from "../capacity.js";
import { Chart, Rates } from "../chart.js";
import { h } from "../dom.js";
import { bytes, count, duration, micros, relative } from "../format.js";
import { throughputChart, totalsOf } from "../jobs.js";
import { card, code, empty, facts, heading, quiet, table } from "../parts.js";
import { verdict } from "../verdict.js";

/** @import { Visit } from "../visit.js" */

/**
 * @typedef {object} Sample
 * @property {Record<string, string>} info
 * @property {string} health
 * @property {Record<string, number> | null} latency calls, by their bucket's bound in microseconds
 * @property {Queues | null} queues null while the data cannot be read
 */

/**
 * @typedef {object} Queues
 * @property {Record<string, number>} sums of QUEUE.INFO's fields; empty if no queue was read
 * @property {boolean} hasMore whether there are more than were summed
 * @property {boolean} hasBullMq
 */

const SLOW_COMMANDS_SHOWN = 10;
const BUCKET_MICROS = Array.from({ length: 32 }, (_, power) => 2 ** power);
/** The verdict speaks of evictions for this long after the last one that it has seen. */
const EVICTION_MEMORY_MILLIS = 30_000;

/** @param {Visit} visit */
export function overview(visit) {
  return [
    heading("Overview"),
    visit.live(1000, charts(visit)),
    visit.live(5000, () => slowCommands(visit)),
    visit.live(5000, () => clients(visit)),
  ];
}

/** @param {Visit} visit */
function charts(visit) {
  const rates = new Rates();
  const commands = new Chart("Commands per second", [
    { label: "run", tone: "accent" },
    { label: "errors", tone: "failed" },
  ]);
  const jobs = throughputChart();
  const latency = new Chart(
    "Command latency",
    [
      { label: "median", tone: "accent" },
      { label: "99th percentile", tone: "cool" },
    ],
    micros,
  );
  const memory = new Chart(
    "Memory",
    [
      { label: "data", tone: "accent" },
      { label: "heap", tone: "cool" },
    ],
    bytes,
  );
  const lag = new Chart("Journal lag", [{ label: "not yet on disk", tone: "accent" }], bytes);
  let evictedMillis = -Infinity;
  return async () => {
    /** @type {Sample} */
    const sample = await visit.get("overview");
    const { info, health } = sample;
    /** @param {...string} fields */
    const figures = (...fields) => fields.map((field) => Number(info[field]));
    const calls = rates.perSecond(
      "latency",
      BUCKET_MICROS.map((bound) => sample.latency?.[bound] ?? 0),
    );
    const [evictions = 0] = rates.perSecond("evictions", figures("evicted_keys")) ?? [];
    evictedMillis = evictions > 0 ? performance.now() : evictedMillis;
    return [
      verdict({
        health,
        info,
        haltedGroups: sample.queues?.sums["halted-groups"] ?? 0,
        isEvicting: performance.now() - evictedMillis < EVICTION_MEMORY_MILLIS,
      }),
      h("div", { class: "grid" }, migrationCard(info), memoryCard(info, evictions), diskCard(info)),
      h(
        "div",
        { class: "grid" },
        commands.draw(
          rates.perSecond("commands", figures("total_commands_processed", "total_error_replies")),
        ),
        sample.queues
          ? jobRates(visit, jobs, sample.queues, rates)
          : card(jobs.title, empty("The queues cannot be read just now.")),
        sample.latency
          ? latency.draw(calls && [0.5, 0.99].map((share) => percentile(calls, share)))
          : card(latency.title, notPermitted()),
        memory.draw(figures("used_memory", "jvm_heap_used")),
        info.aof_unsynced_bytes
          ? lag.draw(figures("aof_unsynced_bytes"))
          : card(lag.title, empty("This broker has no journal.")),
        server(info),
      ),
    ];
  };
}

/**
 * Shows no rate of zero for jobs that are not counted.
 * @param {Visit} visit
 * @param {Chart} chart
 * @param {Queues} queues
 * @param {Rates} rates
 */
function jobRates(visit, chart, { sums, hasBullMq, hasMore }, rates) {
  const perSecond = rates.perSecond("jobs", totalsOf(sums));
  const bullMq =
    hasBullMq &&
    quiet("BullMQ's jobs are not counted here. ", visit.link("queues", {}, "See its queues"));
  if (Object.keys(sums).length === 0 && (bullMq || visit.notices.isAnythingLeftOut())) {
    return card(chart.title, bullMq || quiet(...visit.unlessHidden()));
  }
  return chart.draw(
    perSecond,
    bullMq,
    hasMore && quiet("Only the first 1,000 queues are counted."),
  );
}

/**
 * @param {number[]} calls in each bucket
 * @param {number} share
 */
function percentile(calls, share) {
  let remaining = share * calls.reduce((sum, each) => sum + each, 0);
  const bucket = calls.findIndex((each) => {
    remaining -= each;
    return each > 0 && remaining <= 0;
  });
  return BUCKET_MICROS[bucket] ?? 0;
}

/** @param {Record<string, string>} info */
function server(info) {
  const keys = Object.entries(info)
    .filter(([name]) => /^db\d+$/.test(name))
    .reduce((sum, [, figures]) => sum + Number(/keys=(\d+)/.exec(figures)?.[1]), 0);
  return card(
    "Server",
    facts({
      Version: info.millrace_version,
      Uptime: duration(Number(info.uptime_in_seconds) * 1000),
      "Blocked clients": count(info.blocked_clients ?? 0),
      Keys: count(keys),
    }),
  );
}

/** @param {Visit} visit */
async function slowCommands(visit) {
  /** @type {[id: number, unixSeconds: number, micros: number, words: string[], address: string, name: string][]} */
  const entries = await visit.get("slow-commands");
  const rows = entries.map(([, seconds, took, words, address, name]) => [
    words.join(" "),
    name || address,
    relative(seconds * 1000, visit.nowMillis),
    micros(took),
  ]);
  return [
    card(
      rows.length < SLOW_COMMANDS_SHOWN
        ? "Slow commands"
        : `Slow commands: the latest ${rows.length}`,
      table(
        { Command: "code", Client: "text", When: "text", Took: "number" },
        rows,
        "None so far. Lower ",
        code("slowlog-log-slower-than"),
        " to catch quicker ones.",
      ),
    ),
  ];
}

/** @param {Visit} visit */
async function clients(visit) {
  /** @type {{ clients: Record<string, string>[], total: number }} */
  const { clients, total } = await visit.get("clients");
  const rows = clients.map((client) => [
    client.addr,
    client.name,
    client.user,
    `${client.cmd}${client.flags?.includes("b") ? " (blocked)" : ""}`,
    duration(Number(client.age) * 1000),
    duration(Number(client.idle) * 1000),
    bytes(Number(client.omem)),
  ]);
  return [
    card(
      total > rows.length ? `Clients: the first ${rows.length} of ${count(total)}` : "Clients",
      table(
        {
          Address: "text",
          Name: "text",
          User: "text",
          "Last command": "code",
          Age: "number",
          Idle: "number",
          Unsent: "number",
        },
        rows,
        "No client is connected. Point ",
        code("redis-cli"),
        " or any Redis library at the broker's port.",
      ),
    ),
  ];
}
