import { Rates } from "../chart.js";
import { h } from "../dom.js";
import { compact, count } from "../format.js";
import { addJobForm, oldestAge, STATES, totalsOf } from "../jobs.js";
import { badge, card, code, filter, heading, input, pager, quiet, table } from "../parts.js";

/** @import { Visit } from "../visit.js" */
/** @import { Queue } from "../jobs.js" */
/** @typedef {{ queues: Queue[], next: string | null }} Listing */

const { cancelled: _, ...BULLMQ_STATES } = STATES;

/**
 * @param {Record<string, string>} states
 * @returns {Record<string, "number">}
 */
const columnsOf = (states) =>
  Object.fromEntries(Object.values(states).map((title) => [title, "number"]));

/** @param {Visit} visit */
export function queues(visit) {
  const rates = new Rates();
  return [
    heading("Queues"),
    filter(
      visit,
      "Filter",
      {},
      input("Name begins with", { name: "prefix", value: visit.parameters.prefix }),
    ),
    visit.live(1000, () => nativeQueues(visit, rates)),
    visit.live(2000, () => bullMqQueues(visit)),
    addJobForm(visit),
  ];
}

/**
 * @param {Visit} visit
 * @param {Rates} rates
 */
async function nativeQueues(visit, rates) {
  const { prefix, from } = visit.parameters;
  /** @type {Listing} */
  const { queues, next } = await visit.get("queues", { prefix, from });
  const rows = queues.map((queue) => {
    const [added, completed] = rates.perSecond(queue.name, totalsOf(queue.info)) ?? [];
    return [
      named(queue, visit.link("queue", { queue: queue.name }, queue.name)),
      ...Object.keys(STATES).map((state) =>
        visit.link("queue", { queue: queue.name, state }, amount(queue, state)),
      ),
      ...[added, completed].map((rate) => (rate === undefined ? "–" : compact(rate))),
      oldestAge(visit, queue),
    ];
  });
  const advice = prefix
    ? ["No queue's name begins with that. Try a shorter beginning."]
    : ["This database has no queue yet. Add a job below, or run ", code("JOB.ADD mail hello"), "."];
  return [
    card(
      null,
      table(
        {
          Queue: "text",
          ...columnsOf(STATES),
          "Added/s": "number",
          "Done/s": "number",
          "Oldest waiting": "number",
        },
        rows,
        ...advice,
      ),
      pager(visit, "from", next),
    ),
  ];
}

/** @param {Visit} visit */
async function bullMqQueues(visit) {
  const { prefix, bullFrom } = visit.parameters;
  /** @type {Listing} */
  const { queues, next } = await visit.get("bullmq", { prefix, from: bullFrom });
  const rows = queues.map((queue) => [
    named(
      queue,
      visit.link("keys", { match: `${queue.name.replace(/[*?[\]\\]/g, "\\$&")}:*` }, queue.name),
    ),
    ...Object.keys(BULLMQ_STATES).map((state) => amount(queue, state)),
  ]);
  return [
    (rows.length > 0 || bullFrom) &&
      card(
        "BullMQ queues",
        table({ Queue: "text", ...columnsOf(BULLMQ_STATES) }, rows, "No more."),
        pager(visit, "bullFrom", next),
      ),
  ];
}

/**
 * @param {Queue} queue
 * @param {Node} link
 */
function named(queue, link) {
  return h("span", {}, link, " ", queue.info.paused === 1 && badge("paused"));
}

/**
 * @param {Queue} queue
 * @param {string} state
 */
function amount(queue, state) {
  const jobs = queue.counts[state];
  return jobs ? h("span", { "data-tone": state === "failed" && state }, count(jobs)) : quiet("0");
}
