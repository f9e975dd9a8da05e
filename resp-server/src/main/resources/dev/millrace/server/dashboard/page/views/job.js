import { notPermitted } from "../account.js";
import { act } from "../actions.js";
import { isCut } from "../bytes.js";
import { h } from "../dom.js";
import { flowCard, parentIn } from "../flow.js";
import { count, duration, time } from "../format.js";
import { haltNote } from "../halts.js";
import { errorOf, isFinished } from "../jobs.js";
import {
  badge,
  block,
  button,
  card,
  empty,
  facts,
  heading,
  moment,
  quiet,
  table,
  value,
} from "../parts.js";
import { linkBack } from "../place.js";
import { readable, reasonOf } from "../runs.js";

/** @import { FlowJob } from "../flow.js" */
/** @import { Halt } from "../halts.js" */
/** @import { Job } from "../jobs.js" */
/** @import { Visit } from "../visit.js" */

/**
 * The fields of JOB.HISTORY. BullMQ keeps only the trace.
 * @typedef {{
 *   outcome: string, attempt?: number, "started-at"?: number, "ended-at"?: number,
 *   holder?: string, error?: string, trace?: string,
 * }} Attempt
 */

const MOST_LOG_LINES = 1000;

/**
 * What a child's cancellation does to a parent that waits for it, by the child's policy.
 * @type {Record<string, string>}
 */
const PARENT_FATES = {
  fail: "will fail",
  wait: "will wait until this job is retried",
  ignore: "will go on without it",
  continue: "will stop waiting for its other children too",
};

/** @param {Visit} visit */
export function job(visit) {
  const { queue = "", bullmq, id = "", children } = visit.parameters;
  const draw = async () => {
    /** @type {{ job: Job | null, log: string[] | null, history: Attempt[] | null, paused: number | null, halt: Halt | "unknown" | null }} */
    const { job, log, history, paused, halt } = await visit.get("job", { queue, bullmq, id });
    const back = linkBack(visit, "queue", queue, { queue, bullmq }, { state: job?.state });
    if (!job) {
      return [
        back,
        heading(id),
        haltNote(visit, job, halt),
        empty(
          "There is no such job. It may have been trimmed or removed; go back to its queue to see the others.",
        ),
      ];
    }
    const error = errorOf(job);
    const inFlow = job["parent-id"] !== undefined || job.children !== undefined;
    /** @type {FlowJob | null} */
    const flow = inFlow ? await visit.get("flow", { queue, bullmq, id, children }) : null;
    const parent = flow ? parentIn(visit, flow) : undefined;
    const errorTitle = job.state === "failed" ? "Error" : "Latest error";
    return [
      back,
      heading(
        id,
        [
          job.name && quiet(job.name),
          badge(job.state),
          paused === 1 && badge("queue paused", "paused"),
        ],
        bullmq ? [] : actions(visit, job, parent, paused === 1),
      ),
      haltNote(visit, job, halt),
      error !== undefined &&
        card(h("span", { "data-tone": "failed" }, errorTitle), ...errorOrReport(visit, error)),
      flow && flowCard(visit, flow),
      h(
        "div",
        { class: "grid" },
        card("Payload", ...field(visit, "payload", job.payload ?? "")),
        details(visit, job),
      ),
      job.result !== undefined && card("Result", ...field(visit, "result", job.result)),
      job.progress !== undefined && card("Progress", ...field(visit, "progress", job.progress)),
      job.headers && card("Headers", headers(job.headers)),
      job.options && card("Options", ...field(visit, "options", job.options)),
      history?.length !== 0 && card("Attempts", ...(history?.map(attempt) ?? [notPermitted()])),
      log?.length !== 0 && card("Log", ...(log ? lines(visit, log) : [notPermitted()])),
    ];
  };
  return [visit.live(1000, draw)];
}

/**
 * @param {Visit} visit
 * @param {Job} job
 * @param {FlowJob | undefined} parent
 * @param {boolean} isPaused
 */
function actions(visit, job, parent, isPaused) {
  const { id, state } = job;
  /**
   * @param {string} action
   * @param {...(string | false)} sentences
   */
  const run = (action, ...sentences) =>
    act(visit, { action, queue: visit.parameters.queue, id, state }, () =>
      sentences.filter(Boolean).join(" "),
    );
  const pause = isPaused && "Its queue is paused.";
  if (isFinished(state)) {
    const mend =
      parent?.state === "failed" && `Its parent ${parent.id} has failed, so retry that too.`;
    const label = state === "completed" ? "Run again" : "Retry";
    return [button(label, () => run("retry", "The job will run again.", pause, mend))];
  }
  return [
    state === "delayed" &&
      button("Promote", () => run("promote", "The job is no longer delayed.", pause)),
    button(
      "Cancel",
      () => confirm(cancelQuestion(job, parent)) && run("cancel", "The job is cancelled."),
    ),
  ];
}

/**
 * @param {Job} job
 * @param {FlowJob | undefined} parent
 */
function cancelQuestion(job, parent) {
  // A parent that this user may not read is taken to be waiting.
  const isAwaited = parent?.denied || parent?.state === "waiting-children";
  const fate = PARENT_FATES[job["on-fail"] ?? "fail"];
  const climbs = job["on-fail"] === "fail" && parent?.["parent-id"] !== undefined;
  return [
    "Cancel this job? It will not run unless you retry it.",
    job.state === "active" && "Its worker goes on until it notices.",
    isAwaited &&
      `Its parent ${parent.id} ${fate}${climbs ? ", and so may the jobs above that" : ""}.`,
    job["pending-children"] && "Its children will still run.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * A program's reason is at the end of its output, so it is said first too.
 * @param {Visit} visit
 * @param {string} error
 */
function errorOrReport(visit, error) {
  const reason = reasonOf(error);
  const isReport = !error.trim().startsWith(reason.replace(/…$/, ""));
  return [isReport && h("p", {}, reason), ...field(visit, "error", error)];
}

/**
 * @param {Visit} visit
 * @param {string} name
 * @param {string} text
 */
const field = (visit, name, text) => [
  value(text, readable(text)),
  isCut(text) && linkToAll(visit, name),
];

/**
 * @param {Visit} visit
 * @param {string} field
 */
function linkToAll(visit, field) {
  const { queue, bullmq, id } = visit.parameters;
  return h("p", {}, visit.link("field", { queue, bullmq, id, field }, `Read the whole ${field}`));
}

/**
 * @param {Visit} visit
 * @param {string[]} log
 */
const lines = (visit, log) => [
  log.length >= MOST_LOG_LINES && quiet(`These are the last ${count(MOST_LOG_LINES)} lines.`),
  block(log.join("\n")),
  log.some(isCut) && linkToAll(visit, "log"),
];

/** @param {string[]} namesAndValues */
const headers = (namesAndValues) =>
  table(
    { Name: "code", Value: "value" },
    namesAndValues.flatMap((name, i) => (i % 2 ? [] : [[name, namesAndValues[i + 1]]])),
  );

/** @param {Attempt} attempt */
function attempt({ attempt, outcome, "started-at": start, "ended-at": end, holder, error, trace }) {
  const when = start && end && `${time(start)}, for ${duration(end - start)}`;
  return h(
    "div",
    { class: "stack attempt" },
    h(
      "p",
      { class: "row" },
      attempt !== undefined && h("b", {}, `Attempt ${attempt}`),
      badge(outcome, outcome === "completed" ? outcome : "failed"),
      quiet([when, holder && `held by ${holder}`].filter(Boolean).join(", ")),
    ),
    error && value(error, readable(error)),
    trace && block(trace),
  );
}

/**
 * @param {Visit} visit
 * @param {Job} job
 */
function details(visit, job) {
  const used =
    job.failures === undefined
      ? `${count(job["attempts-made"] ?? 0)} made`
      : `${count(job.failures)} failed`;
  return card(
    "Details",
    facts({
      Attempts: `${used} of ${count(job.attempts || 1)} allowed`,
      Stalls: job.stalls ? count(job.stalls) : null,
      Step: job.step ? count(job.step) : null,
      Holder: job.holder,
      Priority: String(job.priority ?? 0),
      Group: job.group,
      "Dedup key": job.dedup,
      Backoff: job.backoff && `${job.backoff}, ${duration(job["backoff-delay"] ?? 0)}`,
      Timeout: job.timeout !== undefined && duration(job.timeout),
      Added: moment(visit, job["created-at"]),
      Due: moment(visit, job["due-at"]),
      Started: moment(visit, job["started-at"]),
      "Lease ends": moment(visit, job["lease-until"]),
      Finished: moment(visit, job["finished-at"]),
    }),
  );
}
