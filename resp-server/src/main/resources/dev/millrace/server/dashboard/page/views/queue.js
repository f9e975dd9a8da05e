import { Rates } from "../chart.js";
import { h } from "../dom.js";
import { count, duration, relative } from "../format.js";
import {
  addJobForm,
  errorOf,
  isFinished,
  oldestAge,
  STATES,
  throughputChart,
  totalsOf,
} from "../jobs.js";
import {
  badge,
  button,
  card,
  facts,
  filter,
  heading,
  input,
  pager,
  quiet,
  select,
  table,
} from "../parts.js";

/** @import { Visit } from "../visit.js" */
/** @import { Job, Queue } from "../jobs.js" */

const JOBS_PER_PAGE = 50;

/** @param {Visit} visit */
export function queue(visit) {
  const { queue = "", text } = visit.parameters;
  const state = visit.parameters.state ?? (text ? "" : "waiting");
  const rates = new Rates();
  const chart = throughputChart();
  return [
    visit.live(1000, async () => {
      /** @type {Queue} */
      const figures = await visit.get("queue", { queue });
      const throughput = chart.draw(rates.perSecond(queue, totalsOf(figures.info)));
      return [
        title(visit, figures),
        h("div", { class: "grid" }, throughput, summary(visit, figures)),
        tabs(visit, figures, state),
      ];
    }),
    filter(
      visit,
      "Search",
      { queue },
      input("Id, name or text", { name: "text", type: "search", value: text }),
      select("State", "state", { "": "Any", ...STATES }, text ? state : ""),
    ),
    visit.live(text ? Infinity : 2000, (showProgress) => jobs(visit, state, showProgress)),
    addJobForm(visit, queue),
  ];
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 */
function title(visit, { name: queue, counts, info }) {
  const retryAll = () =>
    confirm("Run this queue's failed jobs again, up to 10,000 of them?") &&
    visit.act({ action: "retry-all", queue }, (jobs) => `Jobs retried: ${count(jobs)}.`);
  return heading(
    queue,
    [info.paused === 1 && badge("paused")],
    [
      info.paused
        ? button("Resume", () =>
            visit.act({ action: "resume", queue }, () => "The queue hands out jobs again."),
          )
        : button("Pause", () =>
            visit.act({ action: "pause", queue }, () => "The queue hands out no more jobs."),
          ),
      Boolean(counts.failed) && button("Retry failed jobs", retryAll),
    ],
  );
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 */
function summary(visit, queue) {
  const { info } = queue;
  const [added, completed, failed] = totalsOf(info).map(count);
  const cancelled = count(info["total-cancelled"] ?? 0);
  const { concurrency, schedules, groups, "rate-limit": rateLimit } = info;
  const { "halted-groups": halted, "max-waiting": maxWaiting } = info;
  return card(
    "Queue",
    facts({
      "Oldest waiting": oldestAge(visit, queue),
      "In all": `${added} added, ${completed} completed, ${failed} failed, ${cancelled} cancelled`,
      Concurrency: concurrency ? count(concurrency) : "no limit",
      "Rate limit": rateLimit
        ? `${count(rateLimit)} in ${duration(info["rate-period"] ?? 0)}`
        : "none",
      Groups: groups ? count(groups) : null,
      "Halted groups": halted ? count(halted) : null,
      Unfinished: maxWaiting ? `${count(info.unfinished ?? 0)} of ${count(maxWaiting)}` : null,
      Schedules: schedules
        ? visit.link("timeline", { prefix: queue.name }, count(schedules))
        : null,
    }),
  );
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 * @param {string} current
 */
function tabs(visit, queue, current) {
  const links = Object.entries(STATES).map(([state, label]) =>
    h(
      "a",
      {
        href: visit.address("queue", { queue: queue.name, state }),
        "aria-current": state === current && "page",
      },
      `${label} `,
      h("b", {}, count(queue.counts[state] ?? 0)),
    ),
  );
  return h("nav", { class: "tabs", "aria-label": "States" }, ...links);
}

/**
 * @param {Visit} visit
 * @param {string} state empty for any
 * @param {(text: string) => void} showProgress
 */
async function jobs(visit, state, showProgress) {
  const { queue, text } = visit.parameters;
  const { found, next } = await find(visit, state, showProgress);
  const rows = found.map((job) => [
    visit.link("job", { queue, id: job.id }, job.id),
    job.name,
    badge(job.state),
    job.payload,
    errorOf(job) !== undefined && h("span", { "data-tone": "failed" }, job.error),
    quiet(
      relative(
        job["finished-at"] ?? job["due-at"] ?? job["started-at"] ?? job["created-at"],
        visit.nowMillis,
      ),
    ),
  ]);
  return [
    card(
      null,
      table(
        { Id: "text", Name: "text", State: "text", Payload: "code", Error: "text", When: "number" },
        rows,
        text
          ? "No job has that text. Try less of it, or any state."
          : "No job is in this state. Choose another above, or add a job below.",
      ),
      pager(visit, "from", next),
    ),
  ];
}

/**
 * Goes through the states in steps. A page begins at `from`, which is a state and an offset.
 * @param {Visit} visit
 * @param {string} onlyState
 * @param {(text: string) => void} showProgress
 * @returns {Promise<{ found: Job[], next: string | null }>}
 */
async function find(visit, onlyState, showProgress) {
  const { queue, text, from: start } = visit.parameters;
  const states = onlyState ? [onlyState] : Object.keys(STATES);
  const [firstState = "", firstOffset = 0] = start?.split(":") ?? [];
  const byId = text ? (await visit.get("job", { queue, id: text })).job : null;
  /** @type {Job[]} */
  const found = byId && !start && states.includes(byId.state) ? [byId] : [];
  let from = Number(firstOffset);
  for (const state of states.slice(Math.max(0, states.indexOf(firstState)))) {
    do {
      // A job with the very id is shown at once, and the search for others is the next page.
      if (found.length >= JOBS_PER_PAGE || (found.length > 0 && (from > 0 || found[0] === byId))) {
        return { found, next: `${state}:${from}` };
      }
      if (from > 0 && text) {
        showProgress(`Searching… nothing in the first ${count(from)} ${state} jobs.`);
      }
      const reversed = isFinished(state) ? "yes" : "";
      /** @type {{ jobs: Job[], next: number }} */
      const step = await visit.get("jobs", { queue, state, text, from, reversed });
      found.push(...step.jobs.filter((job) => job.id !== byId?.id));
      from = step.next;
    } while (from > 0);
  }
  return { found, next: null };
}
