import { h } from "../dom.js";
import { count, duration, indented, relative, time } from "../format.js";
import { errorOf, isFinished } from "../jobs.js";
import { badge, block, button, card, empty, facts, heading, quiet } from "../parts.js";

/** @import { Visit } from "../visit.js" */
/** @import { Job } from "../jobs.js" */

/**
 * @typedef {object} FlowJob
 * @property {string} queue
 * @property {string} id
 * @property {string} [name]
 * @property {string} [state]
 * @property {number} [children]
 * @property {FlowJob[]} shown the first of its children
 */

/** @param {Visit} visit */
export function job(visit) {
  const { queue = "", id = "" } = visit.parameters;
  const draw = async () => {
    /** @type {{ job: Job | null, logs: string[] }} */
    const { job, logs } = await visit.get("job", { queue, id });
    const back = h("p", {}, visit.link("queue", { queue, state: job?.state }, `← ${queue}`));
    if (!job) {
      return [
        back,
        heading(id),
        empty(
          "There is no such job. It may have been trimmed or removed; go back to its queue to see the others.",
        ),
      ];
    }
    const error = errorOf(job);
    const inFlow = job["parent-id"] !== undefined || job.children !== undefined;
    return [
      back,
      heading(id, [job.name && quiet(job.name), badge(job.state)], actions(visit, job)),
      error !== undefined &&
        card(
          h("span", { "data-tone": "failed" }, job.state === "failed" ? "Error" : "Latest error"),
          block(error),
        ),
      h(
        "div",
        { class: "grid" },
        card("Payload", block(indented(job.payload))),
        details(visit, job),
      ),
      job.result !== undefined && card("Result", block(indented(job.result))),
      inFlow &&
        card(
          "Flow",
          h("ul", { class: "tree" }, branch(visit, await visit.get("flow", { queue, id }))),
        ),
      logs.length > 0 && card("Log", block(logs.join("\n"))),
    ];
  };
  return [visit.live(1000, draw)];
}

/**
 * @param {Visit} visit
 * @param {Job} job
 */
function actions(visit, { id, state }) {
  /**
   * @param {string} action
   * @param {string} done
   * @param {string} [obstacle]
   */
  const act = (action, done, obstacle = "the job had already moved on") =>
    visit.act({ action, queue: visit.parameters.queue, id }, (changed) =>
      changed ? done : `Nothing was done: ${obstacle}.`,
    );
  const cancel = () =>
    confirm("Cancel this job? It will not run unless you retry it.") &&
    act("cancel", "The job is cancelled.");
  return isFinished(state)
    ? [
        button(state === "completed" ? "Run again" : "Retry", () =>
          act(
            "retry",
            "The job will run again.",
            "it had moved on, or another job has its deduplication key",
          ),
        ),
      ]
    : [
        state === "delayed" &&
          button("Promote", () => act("promote", "The job is no longer delayed.")),
        button("Cancel", cancel),
      ];
}

/**
 * @param {Visit} visit
 * @param {Job} job
 */
function details(visit, job) {
  /** @param {number | undefined} millis */
  const moment = (millis) =>
    millis !== undefined &&
    h("span", {}, `${time(millis)} `, quiet(relative(millis, visit.nowMillis)));
  return card(
    "Details",
    facts({
      Attempts: `${count(job.failures)} failed of ${count(job.attempts)} allowed`,
      Stalls: job.stalls > 0 && count(job.stalls),
      Progress: job.progress,
      Holder: job.holder,
      Priority: String(job.priority),
      Group: job.group,
      "Dedup key": job.dedup,
      Backoff: job.backoff && `${job.backoff}, ${duration(job["backoff-delay"] ?? 0)}`,
      Timeout: job.timeout !== undefined && duration(job.timeout),
      Added: moment(job["created-at"]),
      Due: moment(job["due-at"]),
      Started: moment(job["started-at"]),
      "Lease ends": moment(job["lease-until"]),
      Finished: moment(job["finished-at"]),
    }),
  );
}

/**
 * @param {Visit} visit
 * @param {FlowJob} job
 * @returns {HTMLElement}
 */
function branch(visit, { queue, id, name, state, children = 0, shown }) {
  const isOpen = queue === visit.parameters.queue && id === visit.parameters.id;
  const hidden = children - shown.length;
  return h(
    "li",
    {},
    isOpen ? h("b", { "aria-current": "true" }, id) : visit.link("job", { queue, id }, id),
    quiet(` ${name ? `${name} ` : ""}in ${queue} `),
    badge(state ?? "unknown"),
    children > 0 &&
      h(
        "ul",
        { class: "tree" },
        ...shown.map((child) => branch(visit, child)),
        hidden > 0 && h("li", {}, quiet(`and ${count(hidden)} more`)),
      ),
  );
}
