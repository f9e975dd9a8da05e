import { h, svg } from "./dom.js";
import { compact, duration } from "./format.js";
import { card, quiet } from "./parts.js";

const SPAN_MILLIS = 120_000;
const SHORTEST_SPAN_MILLIS = 15_000;
const SIZE = 100;

/** @import { Child } from "./dom.js" */
/** @typedef {{ label: string, tone: string }} Series */

/** A line chart of the last two minutes, which begins when it is made. */
export class Chart {
  /** @type {{ millis: number, values: number[] }[]} */
  #points = [];

  /**
   * @param {string} title
   * @param {Series[]} series
   * @param {(value: number) => string} format
   */
  constructor(title, series, format = compact) {
    this.title = title;
    this.series = series;
    this.format = format;
  }

  /**
   * @param {number[] | undefined} values one for each series, once they are known
   * @param {...Child} notes
   */
  draw(values, ...notes) {
    const now = performance.now();
    this.#points = this.#points.filter((point) => point.millis > now - SPAN_MILLIS);
    if (values) {
      this.#points.push({ millis: now, values });
    }
    const span = Math.max(SHORTEST_SPAN_MILLIS, now - (this.#points[0]?.millis ?? now));
    const peak = Math.max(0, ...this.#points.flatMap((point) => point.values));
    const lines = this.series.map(({ tone }, index) => {
      const points = this.#points.map(({ millis, values }) => [
        SIZE * (1 - (now - millis) / span),
        SIZE * (1 - (values[index] ?? 0) / (peak || 1)),
      ]);
      return svg("polyline", { "data-tone": tone, points: points.join(" ") });
    });
    const legend = this.series.map(({ label, tone }, index) =>
      h(
        "span",
        {},
        h("span", { class: "swatch", "data-tone": tone }),
        h("b", {}, values ? this.format(values[index] ?? 0) : "–"),
        " ",
        quiet(label),
      ),
    );
    return card(
      this.title,
      h("div", { class: "row legend" }, ...legend),
      svg(
        "svg",
        {
          class: "chart",
          viewBox: `0 0 ${SIZE} ${SIZE}`,
          preserveAspectRatio: "none",
          "aria-hidden": "true",
        },
        ...[0, SIZE / 2, SIZE].map((y) => svg("line", { class: "rule", x2: SIZE, y1: y, y2: y })),
        ...lines.reverse(),
      ),
      h(
        "div",
        { class: "ends" },
        h("span", {}, `last ${duration(span)}`),
        h("span", {}, `peak ${this.format(peak)}`),
      ),
      ...notes,
    );
  }
}

/** Turns running totals into rates. */
export class Rates {
  /** @type {Map<string, { millis: number, totals: number[] }>} */
  #latest = new Map();

  /**
   * Undefined the first time. A total that falls, as after a restart, has no growth.
   * @param {string} name
   * @param {number[]} totals
   */
  perSecond(name, totals) {
    const before = this.#latest.get(name);
    const millis = performance.now();
    this.#latest.set(name, { millis, totals });
    return (
      before &&
      totals.map(
        (total, i) =>
          (Math.max(0, total - (before.totals[i] ?? 0)) * 1000) / (millis - before.millis),
      )
    );
  }
}
