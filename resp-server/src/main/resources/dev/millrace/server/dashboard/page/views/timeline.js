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
  pager,
  quiet,
  select,
  table,
} from "../parts.js";

/** @import { Visit } from "../visit.js" */

/**
 * @typedef {{ id: string, name: string, "due-at": number }} Delayed
 * @typedef {{
 *   name: string, every?: number, cron?: string, tz?: string,
 *   next?: number, end?: number, limit?: number, count: number,
 * }} Schedule
 * @typedef {{
 *   name: string, delayedCount: number, scheduleCount: number,
 *   schedules: Schedule[], delayed: Delayed[], last: Delayed[],
 *   setAside: { name: string, error: string }[],
 * }} Lane
 */

const SPANS = { 300000: "5 minutes", 3600000: "Hour", 86400000: "Day", 604800000: "Week" };
const TICKS_DRAWN = 60;
const EVENTS_LISTED = 50;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** @param {Visit} visit */
export function timeline(visit) {
  const { prefix, from, span = "3600000" } = visit.parameters;
  const draw = async () => {
    /** @type {{ queues: Lane[], next: string | null }} */
    const { queues, next } = await visit.get("timeline", { prefix, from });
    const pages = pager(visit, "from", next);
    if (queues.length === 0) {
      const advice = empty(
        "Nothing is planned in these queues. Add a job with a delay, or run ",
        code("SCHEDULE.SET reports hourly EVERY 3600000 JOB sales"),
        ".",
      );
      return [card(null, advice, pages)];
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
    visit.live(2000, draw),
  ];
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
    ticksOf(schedule)
      .filter((millis) => millis <= end)
      .map((millis) =>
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
  const figures = [
    lastDue &&
      `${count(queue.delayedCount)} delayed, the last ${relative(lastDue, visit.nowMillis)}`,
    queue.scheduleCount &&
      `${count(queue.scheduleCount)} ${queue.scheduleCount === 1 ? "schedule" : "schedules"}`,
  ];
  return h(
    "div",
    {},
    h(
      "p",
      {},
      visit.link("queue", { queue: queue.name, state: "delayed" }, queue.name),
      " ",
      quiet(figures.filter(Boolean).join("; ")),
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
 * Of a cron schedule, only the next tick is known.
 * @param {Schedule} schedule
 */
function ticksOf({ next, every = 0, end = Infinity, limit = Infinity, count }) {
  if (next === undefined) {
    return [];
  }
  const length = every ? Math.min(TICKS_DRAWN, limit - count) : 1;
  return Array.from({ length }, (_, tick) => next + tick * every).filter((millis) => millis <= end);
}

/**
 * @param {Visit} visit
 * @param {Lane[]} queues
 */
function soonest(visit, queues) {
  const events = queues.flatMap(({ name: queue, delayed, schedules }) => [
    ...delayed.map(({ id, name, "due-at": millis }) => ({
      millis,
      cells: [
        queue,
        badge("delayed"),
        h("span", {}, visit.link("job", { queue, id }, id), " ", quiet(name)),
      ],
    })),
    ...schedules.map(({ name, next, every, cron, tz }) => ({
      millis: next ?? Infinity,
      cells: [
        queue,
        badge("schedule"),
        h("span", {}, name, " ", quiet(every ? `every ${duration(every)}` : `${cron} ${tz}`)),
      ],
    })),
  ]);
  const rows = events
    .filter(({ millis }) => Number.isFinite(millis))
    .sort((first, second) => first.millis - second.millis)
    .slice(0, EVENTS_LISTED)
    .map(({ millis, cells }) => [relative(millis, visit.nowMillis), ...cells, quiet(time(millis))]);
  return card(
    "The soonest of each queue",
    table(
      { When: "text", Queue: "text", Kind: "text", What: "text", At: "text" },
      rows,
      "No schedule has a next tick.",
    ),
  );
}
