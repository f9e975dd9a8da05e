import { act } from "../actions.js";
import { Rates } from "../chart.js";
import { h, update } from "../dom.js";
import { count, duration } from "../format.js";
import { halts } from "../halts.js";
import { jobList } from "../joblist.js";
import {
  addJobForm,
  badgesOf,
  countOf,
  oldestAge,
  statesOf,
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
  moment,
  nextCursor,
  pager,
  quiet,
  select,
  table,
  warning,
} from "../parts.js";
import { linkBack } from "../place.js";
import { isOutage } from "../requests.js";
import { ruleOf } from "../schedules.js";

/** @import { Queue } from "../jobs.js" */
/** @import { Page } from "../parts.js" */
/** @import { Schedule } from "../schedules.js" */
/** @import { Visit } from "../visit.js" */

const MOST_RETRIED = 10_000;

/** @param {Visit} visit */
export function queue(visit) {
  const { queue = "", bullmq, text, show } = visit.parameters;
  const state = visit.parameters.state ?? (text ? "" : "waiting");
  const rates = new Rates();
  const chart = throughputChart();
  const figures = h("div", { class: "grid figures live" });
  const tabs = h("nav", { class: "tabs live", "aria-label": "States" });
  const top = visit.live(1000, async () => {
    /** @type {Queue} */
    const found = await visit.get("queue", { queue, bullmq }).catch((error) => {
      // An outage marks these as old, but after a refusal they would look live.
      if (!isOutage(error)) {
        update(figures);
        update(tabs);
      }
      throw error;
    });
    const throughput = chart.draw(rates.perSecond(queue, totalsOf(found.info)));
    update(figures, throughput, summary(visit, found));
    update(tabs, ...tabsOf(visit, found, show ?? state));
    return [heading(queue, badgesOf(found), actions(visit, found)), ...notes(visit, found)];
  });
  const lists = { schedules, halts };
  const body =
    show === "schedules" || show === "halts"
      ? [visit.live(2000, () => lists[show](visit))]
      : [
          filter(
            visit,
            "Search",
            { queue, bullmq },
            input("Id, name or text", { name: "text", type: "search", value: text }),
            select("State", "state", { "": "Any", ...statesOf(bullmq) }, visit.parameters.state),
          ),
          visit.search((showProgress) => jobList(visit, state, showProgress)),
        ];
  return [
    linkBack(visit, "queues", "Queues"),
    top,
    ...(bullmq || text ? [] : [figures]),
    tabs,
    ...body,
    ...(bullmq ? [] : [addJobForm(visit, queue)]),
  ];
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 */
function actions(visit, { name: queue, counts, info, missing }) {
  if (missing || visit.parameters.bullmq) {
    return [];
  }
  /** @param {string | number} jobs */
  const retried = (jobs) =>
    `Jobs retried: ${count(jobs)}.${jobs === MOST_RETRIED ? " Press again for any others." : ""}`;
  const retryAll = () =>
    confirm(`Run this queue's failed jobs again, up to ${count(MOST_RETRIED)} of them?`) &&
    act(visit, { action: "retry-all", queue }, retried);
  return [
    info.paused
      ? button("Resume", () =>
          act(visit, { action: "resume", queue }, () => "The queue hands out jobs again."),
        )
      : button("Pause", () =>
          act(visit, { action: "pause", queue }, () => "The queue hands out no more jobs."),
        ),
    Boolean(counts.failed) && button("Retry failed jobs", retryAll),
  ];
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 */
function notes(visit, { name, info, missing }) {
  const { bullmq, show, text } = visit.parameters;
  const keys = visit.link("keys", { match: `${name.replace(/[*?[\]\\]/g, "\\$&")}:*` }, "its keys");
  return [
    missing &&
      warning(
        `There is no queue named “${name}”.`,
        !bullmq && " Adding a job below would create it.",
      ),
    bullmq &&
      !missing &&
      quiet("This is a queue of BullMQ's, which can only be read here. See also ", keys, "."),
    Boolean(info["halted-groups"]) &&
      show !== "halts" &&
      !text &&
      warning(
        "Failed jobs keep the other jobs of their groups from running. ",
        visit.link("queue", { queue: name, show: "halts" }, "See which"),
      ),
  ];
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 */
function summary(visit, queue) {
  const { info } = queue;
  const [added, completed, failed] = totalsOf(info).map(count);
  const cancelled = count(info["total-cancelled"] ?? 0);
  const { concurrency, groups, "rate-limit": rateLimit, "max-waiting": maxWaiting } = info;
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
      Unfinished:
        typeof maxWaiting === "number" && `${count(info.unfinished ?? 0)} of ${count(maxWaiting)}`,
    }),
  );
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 * @param {string} current
 */
function tabsOf(visit, queue, current) {
  const { bullmq } = visit.parameters;
  /**
   * @param {"state" | "show"} parameter
   * @param {string} name
   * @param {string} label
   * @param {Node | string} amount
   */
  const tab = (parameter, name, label, amount) =>
    h(
      "a",
      {
        href: visit.address("queue", { queue: queue.name, bullmq, [parameter]: name }),
        "aria-current": name === current && "page",
      },
      `${label} `,
      h("b", {}, amount),
    );
  const { schedules, "halted-groups": halted } = queue.info;
  return [
    ...Object.entries(statesOf(bullmq)).map(([state, label]) =>
      tab("state", state, label, countOf(queue, state)),
    ),
    schedules ? tab("show", "schedules", "Schedules", count(schedules)) : null,
    halted ? tab("show", "halts", "Halted groups", count(halted)) : null,
  ];
}

/** @param {Visit} visit */
async function schedules(visit) {
  const { queue, cursor } = visit.parameters;
  /** @type {Page<Schedule>} */
  const page = await visit.get("schedules", { queue, cursor });
  const rows = page.rows.map((schedule) => [
    schedule.name,
    ruleOf(schedule),
    schedule.error
      ? h("span", { "data-tone": "failed" }, `Set aside: ${schedule.error}`)
      : moment(visit, schedule.next) || badge("ended"),
    count(schedule.count),
  ]);
  return [
    card(
      null,
      table(
        { Schedule: "text", Rule: "text", "Next tick": "text", Ticks: "number" },
        rows,
        "There is no schedule here.",
      ),
      pager(visit, "cursor", nextCursor(page)),
    ),
  ];
}
