// The tree of a flow, on a job's page.
import { h } from "./dom.js";
import { count } from "./format.js";
import { linkToJob } from "./jobs.js";
import { badge, card, pager, quiet } from "./parts.js";
import { reasonOf } from "./runs.js";

/** @import { Visit } from "./visit.js" */

/**
 * @typedef {{
 *   queue: string, id: string, name?: string, state?: string, error?: string,
 *   "parent-id"?: string, children?: number, "pending-children"?: number,
 *   shown: FlowJob[], next: string | null, denied: boolean,
 * }} FlowJob
 */

/**
 * @param {Visit} visit
 * @param {FlowJob} top
 */
export const flowCard = (visit, top) =>
  card(
    "Flow",
    top["parent-id"] !== undefined &&
      quiet("The flow goes on above. Open the first job to see it."),
    h("ul", { class: "tree" }, branch(visit, top)),
  );

/**
 * The parent of the job that is open.
 * @param {Visit} visit
 * @param {FlowJob} job where to look from
 * @returns {FlowJob | undefined}
 */
export const parentIn = (visit, job) =>
  job.shown.some((child) => isOpen(visit, child))
    ? job
    : job.shown.map((child) => parentIn(visit, child)).find(Boolean);

/**
 * @param {Visit} visit
 * @param {FlowJob} job
 */
const isOpen = ({ parameters }, { queue, id }) =>
  queue === parameters.queue && id === parameters.id;

/**
 * @param {Visit} visit
 * @param {FlowJob} job
 * @returns {HTMLElement}
 */
function branch(visit, job) {
  const { queue, id, name, state, error, children, "pending-children": awaited } = job;
  const size = children && `${count(children)} ${children === 1 ? "child" : "children"}`;
  return h(
    "li",
    {},
    isOpen(visit, job) ? h("b", { "aria-current": "true" }, id) : linkToJob(visit, queue, id),
    quiet(` ${name ? `${name} ` : ""}in ${queue} `),
    badge(state ?? (job.denied ? "not permitted" : "gone")),
    state === "failed" && error && h("span", { "data-tone": "failed" }, ` ${reasonOf(error)}`),
    size ? quiet(` (${size}${awaited ? `, ${count(awaited)} awaited` : ""})`) : null,
    children !== undefined &&
      h(
        "ul",
        { class: "tree" },
        ...job.shown.map((child) => branch(visit, child)),
        ...rest(visit, job).map((note) => note && h("li", {}, note)),
      ),
  );
}

/**
 * What stands for the children that are not shown.
 * @param {Visit} visit
 * @param {FlowJob} job
 */
function rest(visit, job) {
  const { queue, id, children = 0, shown, next } = job;
  if (job.denied) {
    return [quiet("This user may not read its children.")];
  }
  if (isOpen(visit, job)) {
    const hasStopped = next !== null && shown.length === 0;
    return [
      hasStopped && quiet("The search among its children has stopped early."),
      pager(visit, "children", next),
    ];
  }
  const hidden = children - shown.length;
  return [hidden > 0 && linkToJob(visit, queue, id, `and ${count(hidden)} more`)];
}
