// What the views of queues and jobs share.
import { Chart } from "./chart.js";
import { h } from "./dom.js";
import { duration } from "./format.js";
import { form, input } from "./parts.js";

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
 * @property {Record<string, number>} counts
 * @property {Record<string, number | null>} info the fields of QUEUE.INFO
 */

/**
 * The fields of JOB.GET.
 * @typedef {{
 *   id: string, name: string, payload: string, state: string, priority: number,
 *   attempts: number, failures: number, stalls: number, "created-at": number,
 *   "due-at"?: number, "started-at"?: number, "finished-at"?: number, "lease-until"?: number,
 *   backoff?: string, "backoff-delay"?: number, timeout?: number, group?: string, dedup?: string,
 *   holder?: string, result?: string, error?: string, progress?: string,
 *   "parent-id"?: string, children?: number,
 * }} Job
 */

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
  const adding = form(
    "Add job",
    ({ payload, ...options }) =>
      visit.act({ action: "add", queue, ...options }, (id) => `The job's id is ${id}.`, payload),
    queue === undefined && input("Queue", { name: "queue", required: "" }),
    input("Name", { name: "name" }),
    input("Id", { name: "id", placeholder: "generated" }),
    input("Priority", { name: "priority", type: "number", placeholder: 0 }),
    input("Delay in ms", { name: "delay", type: "number", min: 0, placeholder: 0 }),
    input("Attempts", { name: "attempts", type: "number", min: 1, placeholder: 1 }),
    h("label", {}, "Payload", h("textarea", { name: "payload", rows: 3, spellcheck: "false" })),
  );
  return h("section", { class: "card" }, h("details", {}, h("summary", {}, "Add a job"), adding));
}
