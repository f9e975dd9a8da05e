import { h } from "../dom.js";
import { indented } from "../format.js";
import { badge, block, card, empty, facts, heading, nextCursor, pager, table } from "../parts.js";
import { expiryOf, sizeOf } from "./keys.js";

/** @import { Visit } from "../visit.js" */
/** @import { Page } from "../parts.js" */
/** @import { Key } from "./keys.js" */

/** @type {Record<string, Record<string, "code" | "value" | "number">>} */
const COLUMNS = {
  list: { Index: "code", Element: "value" },
  hash: { Field: "value", Value: "value" },
  set: { Member: "value" },
  zset: { Member: "value", Score: "number" },
  stream: { Id: "code", Fields: "value" },
};

/** @param {Visit} visit */
export function key(visit) {
  const { key = "", cursor } = visit.parameters;
  const draw = async () => {
    /** @type {{ about: Key[], page: Page<(string | number | string[])[]> }} */
    const {
      about: [about],
      page,
    } = await visit.get("key", { key, cursor });
    if (!about || about[1] === "none") {
      return [
        heading(key),
        empty(
          "There is no such key. It may have expired or been emptied; it will appear here if it returns.",
        ),
      ];
    }
    const type = about[1];
    const rows = page.rows.map((row) =>
      row.map((cell) => (Array.isArray(cell) ? lines(cell) : String(cell))),
    );
    const value =
      type === "queue"
        ? h("p", {}, visit.link("queue", { queue: key }, "Open the queue"))
        : type === "string"
          ? block(indented(rows[0]?.[0] ?? ""))
          : table(COLUMNS[type] ?? {}, rows, "Nothing is on this page.");
    return [
      heading(key, [badge(type)]),
      card(null, facts({ Size: sizeOf(about), "Expires in": expiryOf(about) })),
      card(
        type === "stream" ? "Entries, newest first" : "Value",
        value,
        pager(visit, "cursor", nextCursor(page)),
      ),
    ];
  };
  return [h("p", {}, visit.link("keys", {}, "← Keys")), visit.live(2000, draw)];
}

/** @param {string[]} fieldsAndValues */
function lines(fieldsAndValues) {
  return fieldsAndValues.map((text, index) => (index % 2 ? `${text}\n` : `${text}: `)).join("");
}
