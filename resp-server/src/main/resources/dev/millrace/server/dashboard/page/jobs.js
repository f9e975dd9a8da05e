// What the views of queues and jobs share.
import { notPermitted } from "./account.js";
import { act } from "./actions.js";
import { Chart } from "./chart.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { badge, form, input } from "./parts.js";

/** @import { Visit } from "./visit.js" */

export const STATES = /** @type {const} */ ({
  waiting: "Waiting",
  active: "Active",
  delayed: "Delayed",
  "waiting-children": "Parents",
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
});

const { cancelled: _, ...BULLMQ_STATES } = STATES;

/**
 * @param {string | undefined} bullmq the parameter that marks a queue as BullMQ's
 * @returns {Record<string, string>}
 */
export const statesOf = (bullmq) => (bullmq ? BULLMQ_STATES : STATES);

/** @param {string} state */
export const isFinished = (state) => ["completed", "failed", "cancelled"].includes(state);

/**
 * The reason of its latest failure. A cancellation is none.
 * @param {Job} job
 */
export const errorOf = (job) => (job.state === "cancelled" ? undefined : job.error);

/**
 * @typedef {object} Queue
 * @property {string} name
 * @property {Record<string, number>} counts without those that the user may not read
 * @property {Record<string, number | null>} info the fields of QUEUE.INFO
 * @property {boolean} [missing]
 */

/**
 * The fields of JOB.GET. A job of BullMQ's lacks some, and has `options` and `attempts-made`.
 * @typedef {{
 *   id: string, name?: string, payload?: string, state: string, priority?: number,
 *   attempts?: number, failures?: number, stalls?: number, "created-at": number,
 *   "due-at"?: number, "started-at"?: number, "finished-at"?: number, "lease-until"?: number,
 *   backoff?: string, "backoff-delay"?: number, timeout?: number, group?: string, dedup?: string,
 *   holder?: string, result?: string, error?: string, progress?: string, step?: number,
 *   "parent-id"?: string, "on-fail"?: string, children?: number, "pending-children"?: number,
 *   headers?: string[], options?: string, "attempts-made"?: number,
 * }} Job
 */

/**
 * A link to a job of the same kind as the view's, which is Millrace's or BullMQ's.
 * @param {Visit} visit
 * @param {string} queue
 * @param {string} id
 */
export const linkToJob = (visit, queue, id, label = id) =>
  visit.link("job", { queue, bullmq: visit.parameters.bullmq, id }, label);

/**
 * @param {Queue} queue
 * @param {string} state
 */
export function countOf(queue, state) {
  const jobs = queue.counts[state];
  return jobs === undefined ? notPermitted() : count(jobs);
}

/**
 * What keeps a queue's jobs from running.
 * @param {Queue} queue
 */
export function badgesOf({ info }) {
  const halted = info["halted-groups"];
  return [
    info.paused === 1 && badge("paused"),
    halted ? badge(`${count(halted)} halted`, "failed") : null,
  ];
}

/** @param {Record<string, number | null>} info */
export const totalsOf = (info) =>
  ["added", "completed", "failed"].map((event) => info[`total-${event}`] ?? 0);

export const throughputChart = () =>
  new Chart("Jobs per second", [
    { label: "added", tone: "cool" },
    { label: "completed", tone: "completed" },
    { label: "failed", tone: "failed" },
  ]);

/**
 * @param {Visit} visit
 * @param {Queue} queue
 */
export function oldestAge(visit, queue) {
  const createdAt = queue.info["oldest-created-at"];
  return createdAt ? duration(visit.nowMillis - createdAt) : "–";
}

/**
 * @param {Visit} visit
 * @param {string} [queue] asked for if it is not given
 */
export function addJobForm(visit, queue) {
  /** @param {Record<string, string>} values */
  const add = async ({ payload, ...fields }) => {
    const options = Object.entries(fields).map(([name, text]) => [name, text.trim()]);
    const parameters = { action: "add", queue, ...Object.fromEntries(options) };
    const describe = (/** @type {unknown} */ id) => `Added the job ${id} to ${parameters.queue}.`;
    return (
      (queue !== undefined || (await mayAddTo(visit, parameters.queue))) &&
      act(visit, parameters, describe, payload)
    );
  };
  let isAdding = false;
  const adding = form(
    "Add job",
    async (values) => {
      isAdding = true;
      submit.disabled = true;
      // After a success it stays off until a field is touched, so a second click adds no second job.
      submit.disabled = await add(values);
      isAdding = false;
    },
    queue === undefined && input("Queue", { name: "queue", required: "" }),
    input("Name", { name: "name" }),
    input("Id", { name: "id", placeholder: "generated" }),
    input("Priority", { name: "priority", type: "number", placeholder: 0 }),
    input("Delay in ms", { name: "delay", type: "number", min: 0, placeholder: 0 }),
    input("Attempts", { name: "attempts", type: "number", min: 1, placeholder: "the queue's" }),
    h("label", {}, "Payload", h("textarea", { name: "payload", rows: 3, spellcheck: "false" })),
  );
  const submit = /** @type {HTMLButtonElement} */ (adding.querySelector("button"));
  for (const type of ["input", "focusin"]) {
    adding.addEventListener(type, ({ target }) => {
      submit.disabled &&= isAdding || target === submit;
    });
  }
  return h("section", { class: "card" }, h("details", {}, h("summary", {}, "Add a job"), adding));
}

/**
 * Asks before a name that may be mistyped makes a new queue.
 * @param {Visit} visit
 * @param {string} queue
 */
async function mayAddTo(visit, queue) {
  // Whatever keeps the queue from being read is left for the add to report.
  /** @type {Queue | null} */
  const found = queue ? await visit.get("queue", { queue }).catch(() => null) : null;
  return !found?.missing || confirm(`There is no queue named “${queue}”. Create it?`);
}
