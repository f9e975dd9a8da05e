import { h } from "./dom.js";
import { count, indented, relative, time } from "./format.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { Visit } from "./visit.js" */

const LONGEST_UNWRAPPED = 32;

/**
 * @param {Child} title
 * @param {...Child} content
 */
export const card = (title, ...content) =>
  h("section", { class: "card" }, title && h("h2", {}, title), ...content);

/** @param {...Child} advice */
export const empty = (...advice) => h("p", { class: "empty" }, ...advice);

/** @param {...Child} text */
export const quiet = (...text) => h("span", { class: "quiet" }, ...text);

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/** @param {string} text */
export const block = (text) => (text ? h("pre", { tabindex: 0 }, text) : quiet("Empty"));

/**
 * Shows a value in a form that is easier to read, if it has one, with a switch to the text as it is
 * stored. The style sheet does the switching, so a refresh leaves it alone.
 * @param {string} text
 * @param {string} readable
 */
export function value(text, readable = indented(text)) {
  if (readable === text) {
    return block(text);
  }
  const raw = h("label", {}, h("input", { type: "checkbox" }), "Raw");
  return h("div", { class: "switchable" }, block(readable), block(text), raw);
}

/**
 * @param {string} text
 * @param {string} tone
 */
export const badge = (text, tone = text) => h("span", { class: "badge", "data-tone": tone }, text);

/** @param {...Child} text */
export const warning = (...text) => h("p", { class: "caution" }, ...text);

/**
 * A date with its time and zone, and how far off it is.
 * @param {Visit} visit
 * @param {number | undefined} millis
 */
export const moment = (visit, millis) =>
  millis !== undefined &&
  h(
    "span",
    { class: "moment" },
    `${time(millis)} `,
    h("span", { class: "quiet distance" }, relative(millis, visit.nowMillis)),
  );

/**
 * @param {string} title
 * @param {Child[]} beside
 * @param {Child[]} actions
 */
export const heading = (title, beside = [], actions = []) =>
  h(
    "div",
    { class: "row" },
    h("h1", {}, title),
    ...beside,
    h("div", { class: "row actions" }, ...actions),
  );

/**
 * The second click of a double click is ignored, even if the first has put another button there.
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const element = h("button", { type: "button" }, label);
  element.onclick = (event) => {
    if (event.detail <= 1) {
      action();
    }
  };
  return element;
}

/**
 * @param {Record<string, "text" | "number" | "code" | "value">} columns each title with its style
 * @param {Child[][]} rows
 * @param {...Child} ifEmpty
 */
export function table(columns, rows, ...ifEmpty) {
  if (rows.length === 0) {
    return empty(...ifEmpty);
  }
  const names = Object.keys(columns);
  const styles = Object.values(columns);
  const titles = names.map((title, i) => h("th", { class: styles[i], scope: "col" }, title));
  const body = rows.map((row) =>
    h("tr", {}, ...row.map((content, i) => cell(content, styles[i], names[i]))),
  );
  return h(
    "div",
    { class: "scroll" },
    h(
      "table",
      { class: names.length > 2 && "wide" },
      h("thead", {}, h("tr", {}, ...titles)),
      h("tbody", {}, ...body),
    ),
  );
}

/**
 * @param {Child} content
 * @param {string | undefined} style
 * @param {string | undefined} title
 */
function cell(content, style, title) {
  const element = h("td", { class: style, "data-title": title }, content);
  element.classList.toggle("long", element.textContent.length > LONGEST_UNWRAPPED);
  return element;
}

/**
 * Leaves out those without a value.
 * @param {Record<string, Child>} values
 */
export const facts = (values) =>
  h(
    "dl",
    {},
    ...Object.entries(values).flatMap(([name, value]) =>
      value ? [h("dt", {}, name), h("dd", {}, value)] : [],
    ),
  );

/**
 * @param {string} label
 * @param {Attributes} attributes
 */
export const input = (label, attributes) =>
  h("label", {}, label, h("input", { autocomplete: "off", spellcheck: "false", ...attributes }));

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} choices each value with its label
 * @param {string | undefined} chosen
 */
export function select(label, name, choices, chosen) {
  const options = Object.entries(choices).map(([value, text]) =>
    h("option", { value, selected: value === chosen && "" }, text),
  );
  return h("label", {}, label, h("select", { name }, ...options));
}

/**
 * @param {string} verb
 * @param {(values: Record<string, string>) => unknown} submit
 * @param {...Child} fields
 */
export function form(verb, submit, ...fields) {
  const element = h("form", {}, ...fields, h("button", {}, verb));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(
      Object.fromEntries(
        Array.from(new FormData(element), ([name, value]) => [name, String(value)]),
      ),
    );
  });
  return element;
}

/**
 * A form whose values become the address, so that its result can be linked to. Spaces around a
 * value are dropped, since they come from pasting and would make it match nothing.
 * @param {Visit} visit
 * @param {string} verb
 * @param {Record<string, string | undefined>} kept
 * @param {...Child} fields
 */
export function filter(visit, verb, kept, ...fields) {
  return form(
    verb,
    (values) => {
      const before = location.hash;
      const trimmed = Object.entries(values).map(([name, text]) => [name, text.trim()]);
      location.hash = visit.address(visit.view, { ...kept, ...Object.fromEntries(trimmed) });
      if (location.hash === before) {
        dispatchEvent(new HashChangeEvent("hashchange"));
      }
    },
    ...fields,
  );
}

/**
 * @param {Visit} visit
 * @param {string} name the parameter that says where a page begins
 * @param {string | null} next null on the last page
 */
export function pager(visit, name, next) {
  const { view, parameters } = visit;
  const links = [
    parameters[name] && visit.link(view, { ...parameters, [name]: undefined }, "← First page"),
    next !== null && visit.link(view, { ...parameters, [name]: next }, "Next page →"),
  ];
  return links.some(Boolean) && h("div", { class: "row" }, ...links);
}

/**
 * @template Row
 * @typedef {{ rows: Row[], cursor: string }} Page
 */

/** @param {Page<unknown>} page */
export const nextCursor = (page) => (page.cursor === "0" ? null : page.cursor);

/**
 * Scans in steps until something is found, or the scan ends.
 * @template Row
 * @param {Visit} visit
 * @param {string} path
 * @param {(text: string) => void} showProgress
 * @returns {Promise<Page<Row>>}
 */
export async function scan(visit, path, showProgress) {
  /** @type {Page<Row>} */
  let page = await visit.get(path, visit.parameters);
  for (let step = 1; page.rows.length === 0 && nextCursor(page); step++) {
    showProgress(`Searching… nothing in the first ${count(step)} steps.`);
    page = await visit.get(path, { ...visit.parameters, cursor: page.cursor });
  }
  return page;
}
