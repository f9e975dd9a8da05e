import { isCut } from "../bytes.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import {
  badge,
  card,
  empty,
  facts,
  heading,
  nextCursor,
  pager,
  quiet,
  table,
  value,
} from "../parts.js";
import { linkBack } from "../place.js";
import { expiryOf, sizeOf } from "./keys.js";

/** @import { Parameters } from "../bytes.js" */
/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../visit.js" */
/** @import { Page } from "../parts.js" */
/** @import { Key } from "./keys.js" */
/** @typedef {(string | number | string[])[]} Row */

/** @type {Record<string, Record<string, "code" | "value" | "number">>} */
const COLUMNS = {
  list: { Index: "code", Element: "value" },
  hash: { Field: "value", Value: "value" },
  set: { Member: "value" },
  zset: { Member: "value", Score: "number" },
  stream: { Id: "code", Fields: "value" },
  entry: { Field: "value", Value: "value" },
};

/** @param {Visit} visit */
export function key(visit) {
  const { key = "", cursor, entry, element } = visit.parameters;
  const draw = async () => {
    /** @type {{ about: Key[], page: Page<Row> }} */
    const {
      about: [about],
      page,
    } = await visit.get("key", { key, cursor, entry });
    if (!about) {
      return [
        heading(key),
        empty(
          "There is no such key. It may have expired or been emptied; it will appear here if it returns.",
        ),
      ];
    }
    const type = about[1];
    return [
      heading(key, [badge(type)]),
      card(null, facts({ Size: sizeOf(about), "Expires in": expiryOf(about) })),
      type === "queue"
        ? card("Value", h("p", {}, visit.link("queue", { queue: key }, "Open the queue")))
        : type === "string" || element
          ? await piece(visit)
          : listing(visit, entry ? "entry" : type, page),
    ];
  };
  const up = element
    ? visit.link("key", { key, entry, cursor }, `← ${entry ?? key}`)
    : entry && visit.link("key", { key }, `← ${key}`);
  return [up ? h("p", {}, up) : linkBack(visit, "keys", "Keys"), visit.live(2000, draw)];
}

/**
 * A string or one element, from the byte that the address names.
 * @param {Visit} visit
 */
async function piece(visit) {
  const { element = "Value", ...place } = visit.parameters;
  /** @type {{ text: string, from: number, to: number, length: number, canGoOn: boolean }} */
  const { text, from, to, length, canGoOn } = await visit.get("value", place);
  return card(
    element,
    value(text),
    to - from < length &&
      quiet(
        `Bytes ${count(from + 1)} to ${count(to)} of ${count(length)}.`,
        to < length && !canGoOn && " The dashboard reads no further; use a client for the rest.",
      ),
    pager(visit, "from", canGoOn ? String(to) : null),
  );
}

/**
 * @param {Visit} visit
 * @param {string} kind the key's type, or "entry" for one entry of a stream
 * @param {Page<Row>} page
 */
function listing(visit, kind, page) {
  const titles = { stream: "Entries, newest first", entry: `Entry ${visit.parameters.entry}` };
  return card(
    kind === "stream" || kind === "entry" ? titles[kind] : "Value",
    table(
      COLUMNS[kind] ?? {},
      page.rows.map((row, index) => cells(visit, kind, row, index)),
      "Nothing is on this page.",
    ),
    pager(visit, "cursor", nextCursor(page)),
  );
}

/**
 * @param {Visit} visit
 * @param {string} kind
 * @param {Row} row
 * @param {number} index the row's place on its page
 * @returns {Child[]}
 */
function cells(visit, kind, row, index) {
  const [first = "", second = ""] = row.map(String);
  const rank = Number(visit.parameters.cursor ?? 0) + index;
  /**
   * @param {string} text
   * @param {string} element the title of the page that shows it whole
   * @param {Parameters} place
   */
  const readable = (text, element, place) =>
    h(
      "span",
      {},
      text,
      ...(isCut(text)
        ? [" ", visit.link("key", { ...visit.parameters, element, ...place }, "Read on")]
        : []),
    );
  switch (kind) {
    case "list":
      return [first, readable(second, `Element ${first}`, { at: first })];
    case "zset":
      return [readable(first, `Member ${rank}`, { at: rank }), second];
    case "set":
      return [readable(first, "Member", { at: index })];
    case "hash":
      return [
        readable(first, "Field", { at: 2 * index }),
        isCut(first)
          ? readable(second, "Value", { at: 2 * index + 1 })
          : readable(second, `Field ${first}`, { field: first }),
      ];
    case "entry":
      return [
        readable(first, "Field", { at: 2 * rank }),
        readable(second, `Field ${first}`, { at: 2 * rank + 1 }),
      ];
    default:
      return [first, fields(visit, /** @type {[string, string[], number]} */ (row))];
  }
}

/**
 * @param {Visit} visit
 * @param {[id: string, fieldsAndValues: string[], fieldCount: number]} row
 */
function fields(visit, [entry, fieldsAndValues, fieldCount]) {
  const { key } = visit.parameters;
  const hidden = fieldCount - fieldsAndValues.length / 2;
  return h(
    "span",
    {},
    fieldsAndValues.map((text, index) => (index % 2 ? `${text}\n` : `${text}: `)).join(""),
    hidden > 0 && quiet(`and ${count(hidden)} more `),
    (hidden > 0 || fieldsAndValues.some(isCut)) &&
      visit.link("key", { key, entry }, "Open the entry"),
  );
}
