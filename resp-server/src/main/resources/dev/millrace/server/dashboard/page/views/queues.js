import { Rates } from "../chart.js";
import { h } from "../dom.js";
import { compact } from "../format.js";
import { addJobForm, badgesOf, countOf, oldestAge, STATES, statesOf, totalsOf } from "../jobs.js";
import { card, code, filter, heading, input, pager, quiet, table } from "../parts.js";

/** @import { Visit } from "../visit.js" */
/** @import { Queue } from "../jobs.js" */
/** @typedef {{ queues: Queue[], next: string | null }} Listing */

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
      ...cellsOf(visit, queue),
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
        ...visit.unlessHidden(...advice),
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
  const rows = queues.map((queue) => cellsOf(visit, queue, "yes"));
  return [
    (rows.length > 0 || bullFrom) &&
      card(
        "BullMQ queues",
        table({ Queue: "text", ...columnsOf(statesOf("yes")) }, rows, "No more."),
        pager(visit, "bullFrom", next),
      ),
  ];
}

/**
 * Its name and its counts, each of which leads to its jobs.
 * @param {Visit} visit
 * @param {Queue} queue
 * @param {string} [bullmq]
 */
function cellsOf(visit, queue, bullmq) {
  const which = { queue: queue.name, bullmq };
  const badges = badgesOf(queue).flatMap((badge) => (badge ? [" ", badge] : []));
  return [
    h("span", {}, visit.link("queue", which, queue.name || quiet("(empty name)")), ...badges),
    ...Object.keys(statesOf(bullmq)).map((state) => {
      const amount = queue.counts[state]
        ? h("span", { "data-tone": state === "failed" && state }, countOf(queue, state))
        : quiet(countOf(queue, state));
      return visit.link("queue", { ...which, state }, amount);
    }),
  ];
}
