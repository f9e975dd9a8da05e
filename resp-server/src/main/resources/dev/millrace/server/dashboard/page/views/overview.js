import { Chart, Rates } from "../chart.js";
import { h } from "../dom.js";
import { bytes, count, duration, micros, relative } from "../format.js";
import { throughputChart, totalsOf } from "../jobs.js";
import { card, code, empty, facts, heading, table } from "../parts.js";

/** @import { Visit } from "../visit.js" */

/**
 * @typedef {object} Sample
 * @property {Record<string, string>} info
 * @property {Record<string, number>} latency calls, by their bucket's bound in microseconds
 * @property {Record<string, number>} jobs
 */

const BUCKET_MICROS = Array.from({ length: 32 }, (_, power) => 2 ** power);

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
  return async () => {
    /** @type {Sample} */
    const sample = await visit.get("overview");
    const { info } = sample;
    const run = Number(info.total_commands_processed);
    const calls = rates.perSecond(
      "latency",
      BUCKET_MICROS.map((bound) => sample.latency[bound] ?? 0),
    );
    return [
      info.aof_last_write_status === "err" &&
        h(
          "p",
          { class: "problem" },
          "Writes are refused, because the journal cannot be written. The server's log has the cause.",
        ),
      h(
        "div",
        { class: "grid" },
        commands.draw(rates.perSecond("commands", [run, Number(info.total_error_replies)])),
        jobs.draw(rates.perSecond("jobs", totalsOf(sample.jobs))),
        latency.draw(calls && [0.5, 0.99].map((share) => percentile(calls, share))),
        memory.draw([Number(info.used_memory), Number(info.jvm_heap_used)]),
        info.aof_unsynced_bytes
          ? lag.draw([Number(info.aof_unsynced_bytes)])
          : card(
              lag.title,
              empty("This broker keeps its data in memory only, and has no journal."),
            ),
        server(info),
      ),
    ];
  };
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
  const limit = Number(info.maxmemory);
  return card(
    "Server",
    facts({
      Version: info.millrace_version,
      Uptime: duration(Number(info.uptime_in_seconds) * 1000),
      "Blocked clients": count(info.blocked_clients ?? 0),
      Keys: count(keys),
      "Data limit": limit > 0 && bytes(limit),
      "On disk": info.aof_current_size && bytes(Number(info.aof_current_size)),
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
      "Slow commands",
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
