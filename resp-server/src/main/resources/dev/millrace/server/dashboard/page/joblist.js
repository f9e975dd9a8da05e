// A page of a queue's jobs, by state or by a search.
import { h } from "./dom.js";
import { count } from "./format.js";
import { errorOf, isFinished, linkToJob } from "./jobs.js";
import { badge, card, moment, pager, table, warning } from "./parts.js";
import { excerpt, reasonOf } from "./runs.js";

/** @import { Visit } from "./visit.js" */
/** @import { Job } from "./jobs.js" */

const JOBS_PER_PAGE = 50;
const PAYLOAD_LENGTH = 120;

/** A step takes the server about 50 ms. A search that has something to show gives up sooner. */
const MAX_STEPS = 100;
const MAX_STEPS_WITH_RESULTS = 10;

/** The times of a job that a list may show, with their titles. */
const TIMES = {
  "created-at": "Added",
  "due-at": "Due",
  "started-at": "Started",
  "finished-at": "Finished",
};

/** @param {string} state */
function timeFor(state) {
  if (isFinished(state)) {
    return "finished-at";
  }
  return state === "delayed" ? "due-at" : state === "active" ? "started-at" : "created-at";
}

/**
 * @param {Visit} visit
 * @param {string} state empty for any
 * @param {(text: string) => void} showProgress
 */
export async function jobList(visit, state, showProgress) {
  const { queue = "", bullmq, text } = visit.parameters;
  const { found, next } = await find(visit, state, showProgress);
  const rows = found.map((job) => {
    const error = errorOf(job);
    return [
      linkToJob(visit, queue, job.id),
      job.name,
      badge(job.state),
      excerpt(job.payload ?? "", PAYLOAD_LENGTH),
      error !== undefined && h("span", { "data-tone": "failed" }, reasonOf(error)),
      moment(visit, job[timeFor(job.state)]),
    ];
  });
  const hasStopped = next !== null && found.length < JOBS_PER_PAGE;
  const everywhere = visit.link("queue", { queue, bullmq, text }, "Search all states");
  const advice = !text
    ? ["No job is in this state."]
    : hasStopped || visit.parameters.from
      ? ["No job in this part of the queue has that text."]
      : [`No ${state && `${state} `}job has that text. `, state ? everywhere : "Try less of it."];
  return [
    hasStopped && warning(`The search has stopped early, ${placeOf(next)}. The next page goes on.`),
    card(
      null,
      table(
        {
          Id: "text",
          Name: "text",
          State: "text",
          Payload: "code",
          Error: "text",
          [state ? TIMES[timeFor(state)] : "When"]: "text",
        },
        rows,
        ...advice,
      ),
      pager(visit, "from", next),
    ),
  ];
}

/**
 * @param {Visit} visit
 * @param {string} state
 * @param {(text: string) => void} showProgress
 */
async function find(visit, state, showProgress) {
  const { queue, bullmq, text } = visit.parameters;
  /** @type {Job[]} */
  const found = [];
  let from = visit.parameters.from;
  for (let steps = 1; ; steps++) {
    /** @type {{ jobs: Job[], next: string | null }} */
    const { jobs, next } = await visit.get("jobs", { queue, bullmq, state, text, from });
    found.push(...jobs);
    const maxSteps = found.length > 0 ? MAX_STEPS_WITH_RESULTS : MAX_STEPS;
    if (next === null || found.length >= JOBS_PER_PAGE || steps >= maxSteps) {
      return { found, next };
    }
    showProgress(`Searching, now ${placeOf(next)}…`);
    from = next;
  }
}

/** @param {string} cursor a part of the queue, and an offset in it */
function placeOf(cursor) {
  const [part, offset = 0] = cursor.split(":");
  return `after ${count(offset)} of the jobs in “${part}”`;
}
