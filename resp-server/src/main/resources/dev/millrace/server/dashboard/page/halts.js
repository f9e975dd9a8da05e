// Groups that a failed job halts: a queue's list of them, and the note on a job's page.
import { act } from "./actions.js";
import { count } from "./format.js";
import { isFinished, linkToJob } from "./jobs.js";
import { button, card, moment, nextCursor, pager, quiet, table, warning } from "./parts.js";

/** @import { Job } from "./jobs.js" */
/** @import { Page } from "./parts.js" */
/** @import { Visit } from "./visit.js" */

/** @typedef {{ group: string, id: string, "failed-at": number, waiting: number }} Halt */

/** @param {Visit} visit */
export async function halts(visit) {
  const { queue = "", cursor } = visit.parameters;
  /** @type {Page<Halt>} */
  const page = await visit.get("halts", { queue, cursor });
  const rows = page.rows.map((halt) => [
    halt.group,
    linkToJob(visit, queue, halt.id),
    moment(visit, halt["failed-at"]),
    count(halt.waiting),
  ]);
  return [
    card(
      null,
      table(
        { Group: "text", "Failed job": "text", Since: "text", Waiting: "number" },
        rows,
        "No group is halted.",
      ),
      rows.length > 0 && quiet("To let a group go on, open its failed job and retry or remove it."),
      pager(visit, "cursor", nextCursor(page)),
    ),
  ];
}

/**
 * @param {Visit} visit
 * @param {Job | null} job null if it has been trimmed
 * @param {Halt | "unknown" | null} halt
 */
export function haltNote(visit, job, halt) {
  const { queue = "", id } = visit.parameters;
  if (halt === null || (job && job.state !== "failed" && isFinished(job.state))) {
    return null;
  }
  if (halt === "unknown") {
    return warning(
      "Too many groups are halted to tell whether this job's is one of them. ",
      visit.link("queue", { queue, show: "halts" }, "See them all"),
    );
  }
  if (halt.id !== id) {
    return warning(
      `Its group ${halt.group} is halted by the failed job `,
      linkToJob(visit, queue, halt.id),
      ".",
    );
  }
  const remove = () =>
    confirm(`Remove this job for good, so that the group ${halt.group} goes on without it?`) &&
    act(visit, { action: "remove", queue, id }, () => "The job is removed.");
  return warning(
    `This job halts its group ${halt.group} until it is ${job ? "retried or " : ""}removed. `,
    button("Remove", remove),
  );
}
