import { h } from "./dom.js";
import { count } from "./format.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { Visit } from "./visit.js" */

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

/** @param {string} state */
export const badge = (state) => h("span", { class: "badge", "data-tone": state }, state);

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
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const element = h("button", { type: "button" }, label);
  element.addEventListener("click", action);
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
    h(
      "tr",
      {},
      ...row.map((cell, i) => h("td", { class: styles[i], "data-title": names[i] }, cell)),
    ),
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
 * A form whose values become the address, so that its result can be linked to.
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
      location.hash = visit.address(visit.view, { ...kept, ...values });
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
