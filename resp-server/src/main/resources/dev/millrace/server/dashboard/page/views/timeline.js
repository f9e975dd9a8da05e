import { h, svg } from "../dom.js";
import { count, duration, relative, time } from "../format.js";
import {
  badge,
  card,
  code,
  empty,
  filter,
  heading,
  input,
  moment,
  pager,
  quiet,
  select,
  table,
  warning,
} from "../parts.js";
import { ruleOf } from "../schedules.js";

/** @import { Schedule } from "../schedules.js" */
/** @import { Visit } from "../visit.js" */

/**
 * @typedef {{ id: string, name: string, "due-at": number }} Delayed
 * @typedef {{
 *   name: string, paused: number, delayedCount: number, scheduleCount: number,
 *   schedules: Schedule[], delayed: Delayed[], last: Delayed[],
 *   setAside: { name: string, error: string }[],
 * }} Lane
 */

const SPANS = { 300000: "5 minutes", 3600000: "Hour", 86400000: "Day", 604800000: "Week" };
const TICKS_DRAWN = 60;
const EVENTS_LISTED = 50;
const LANES_PER_PAGE = 50;
/** A step looks at 500 queues. */
const MAX_STEPS = 20;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** @param {Visit} visit */
export function timeline(visit) {
  const { prefix, span = "3600000" } = visit.parameters;
  const draw = async () => {
    const { queues, next } = await findLanes(visit);
    const more =
      next !== null && warning(`This page ends before the queue ${next}. The next page goes on.`);
    const pages = pager(visit, "from", next);
    if (queues.length === 0) {
      const advice = empty(
        ...visit.unlessHidden(
          "Nothing is planned in these queues. Add a job with a delay, or run ",
          code("SCHEDULE.SET reports hourly EVERY 3600000 JOB sales"),
          ".",
        ),
      );
      return [more, card(null, advice, pages)];
    }
    const axis = h(
      "div",
      { class: "ends" },
      ...QUARTERS.map((share) => h("span", {}, share ? duration(share * Number(span)) : "now")),
    );
    const legend = h(
      "div",
      { class: "row" },
      h("span", { "data-tone": "delayed" }, "● delayed job"),
      h("span", { "data-tone": "accent" }, "▮ schedule's tick"),
    );
    return [
      more,
      card(null, legend, ...queues.map((queue) => lane(visit, queue, Number(span))), axis, pages),
      soonest(visit, queues),
    ];
  };
  return [
    heading("Timeline"),
    filter(
      visit,
      "Show",
      {},
      input("Queue begins with", { name: "prefix", value: prefix }),
      select("The next", "span", SPANS, span),
    ),
    visit.search(draw),
  ];
}

/**
 * Goes on past the queues that have nothing planned.
 * @param {Visit} visit
 */
async function findLanes(visit) {
  const { prefix } = visit.parameters;
  /** @type {Lane[]} */
  const queues = [];
  let from = visit.parameters.from;
  for (let steps = 1; ; steps++) {
    /** @type {{ queues: Lane[], next: string | null }} */
    const step = await visit.get("timeline", { prefix, from });
    queues.push(...step.queues);
    if (step.next === null || queues.length >= LANES_PER_PAGE || steps >= MAX_STEPS) {
      return { queues, next: step.next };
    }
    from = step.next;
  }
}

/**
 * @param {Visit} visit
 * @param {Lane} queue
 * @param {number} spanMillis
 */
function lane(visit, queue, spanMillis) {
  const end = visit.nowMillis + spanMillis;
  /** @param {number} millis */
  const percent = (millis) =>
    100 * Math.max(0, Math.min(1, (millis - visit.nowMillis) / spanMillis));
  const ticks = queue.schedules.flatMap((schedule) =>
    ticksOf(schedule, end).map((millis) =>
      svg(
        "line",
        {
          x1: `${percent(millis)}%`,
          x2: `${percent(millis)}%`,
          y1: 4,
          y2: 22,
          stroke: "currentColor",
          "stroke-width": 3,
          "data-tone": "accent",
        },
        svg("title", {}, `${schedule.name}, ${time(millis)}`),
      ),
    ),
  );
  const jobs = queue.delayed
    .filter((job) => job["due-at"] <= end)
    .map((job) =>
      svg(
        "circle",
        { cx: `${percent(job["due-at"])}%`, cy: 13, r: 5 },
        svg("title", {}, `${job.id}, ${time(job["due-at"])}`),
      ),
    );
  // Beyond the jobs that have a mark, a band reaches to the last one.
  const bandStart = percent(queue.delayed.at(-1)?.["due-at"] ?? end);
  const lastDue = queue.last[0]?.["due-at"];
  const band = svg("rect", {
    x: `${bandStart}%`,
    width: `${Math.max(0, percent(lastDue ?? end) - bandStart)}%`,
    y: 8,
    height: 10,
  });
  const { name, delayedCount, scheduleCount, schedules } = queue;
  const last = lastDue ? `, the last ${relative(lastDue, visit.nowMillis)}` : "";
  const drawn = schedules.length < scheduleCount ? `, of which ${schedules.length} are drawn` : "";
  return h(
    "div",
    {},
    h(
      "p",
      { class: "row" },
      h("b", {}, visit.link("queue", { queue: name }, name)),
      queue.paused === 1 && badge("paused"),
      delayedCount > 0 &&
        visit.link(
          "queue",
          { queue: name, state: "delayed" },
          `${count(delayedCount)} delayed${last}`,
        ),
      scheduleCount > 0 &&
        visit.link(
          "queue",
          { queue: name, show: "schedules" },
          `${count(scheduleCount)} ${scheduleCount === 1 ? "schedule" : "schedules"}${drawn}`,
        ),
    ),
    svg(
      "svg",
      { class: "lane", "data-tone": "delayed", "aria-hidden": "true" },
      svg("line", { class: "rule", x2: "100%", y1: 13, y2: 13 }),
      ...QUARTERS.map((share) =>
        svg("line", { class: "rule", x1: `${100 * share}%`, x2: `${100 * share}%`, y2: 26 }),
      ),
      band,
      ...ticks,
      ...jobs,
    ),
    ...queue.setAside.map(({ name, error }) =>
      h("p", { "data-tone": "failed" }, `The schedule ${name} is set aside: ${error}`),
    ),
  );
}

/**
 * Of a cron schedule, only the next tick is known. Ticks that are too dense to draw are thinned
 * out, so that the schedule does not seem to end early.
 * @param {Schedule} schedule
 * @param {number} untilMillis
 */
function ticksOf({ next, every, end = Infinity, limit = Infinity, count }, untilMillis) {
  if (next === undefined || next > untilMillis) {
    return [];
  }
  if (!every) {
    return [next];
  }
  const ticks = Math.min(
    Math.floor((Math.min(end, untilMillis) - next) / every) + 1,
    limit - count,
  );
  const stride = Math.ceil(ticks / TICKS_DRAWN);
  return Array.from({ length: Math.ceil(ticks / stride) }, (_, i) => next + i * stride * every);
}

/**
 * @param {Visit} visit
 * @param {Lane[]} queues
 */
function soonest(visit, queues) {
  const events = queues.flatMap(({ name: queue, paused, delayed, schedules }) => {
    const where = () => h("span", {}, `${queue} `, paused === 1 && badge("paused"));
    return [
      ...delayed.map(({ id, name, "due-at": millis }) => ({
        millis,
        cells: [
          where(),
          badge("delayed"),
          h("span", {}, visit.link("job", { queue, id }, id), " ", quiet(name)),
        ],
      })),
      ...schedules.map((schedule) => ({
        millis: schedule.next ?? Infinity,
        cells: [where(), badge("schedule"), h("span", {}, `${schedule.name} `, ruleOf(schedule))],
      })),
    ];
  });
  const rows = events
    .filter(({ millis }) => Number.isFinite(millis))
    .sort((first, second) => first.millis - second.millis)
    .slice(0, EVENTS_LISTED)
    .map(({ millis, cells }) => [moment(visit, millis), ...cells]);
  const total = queues.reduce((sum, queue) => sum + queue.delayedCount + queue.scheduleCount, 0);
  return card(
    "The soonest of each queue",
    table(
      { When: "text", Queue: "text", Kind: "text", What: "text" },
      rows,
      ...visit.unlessHidden("No schedule has a next tick."),
    ),
    rows.length < total &&
      quiet(
        `These are ${rows.length} of ${count(total)} delayed jobs and schedules. The links above lead to all of a queue's.`,
      ),
  );
}
