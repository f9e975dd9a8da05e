import { notPermitted } from "../account.js";
import { bytes, count, duration } from "../format.js";
import {
  badge,
  card,
  code,
  filter,
  heading,
  input,
  nextCursor,
  pager,
  quiet,
  scan,
  select,
  table,
} from "../parts.js";

/** @import { Visit } from "../visit.js" */
/** @import { Page } from "../parts.js" */
/** @typedef {[key: string, type: string, ttlMillis: number | null, size: number | null]} Key */

/** What PTTL gives for a key that never expires. */
const NO_DEADLINE = -1;
const TYPES = Object.fromEntries(
  ["string", "list", "hash", "set", "zset", "stream", "queue"].map((type) => [type, type]),
);

/** @param {Visit} visit */
export function keys(visit) {
  const { match, type, cursor } = visit.parameters;
  return [
    heading("Keys"),
    filter(
      visit,
      "Find",
      {},
      input("Pattern", { name: "match", value: match, placeholder: "user:*" }),
      select("Type", "type", { "": "Any", ...TYPES }, type),
    ),
    visit.search(async (showProgress) => {
      /** @type {Page<Key>} */
      const page = await scan(visit, "keys", showProgress);
      const rows = page.rows.map((row) => {
        const [key, type] = row;
        if (!type) {
          return [key, quiet("name too long to open"), "–", "–"];
        }
        const link =
          type === "queue"
            ? visit.link("queue", { queue: key }, key)
            : visit.link("key", { key }, key || quiet("(empty name)"));
        return [link, badge(type), sizeOf(row), expiryOf(row)];
      });
      const advice =
        match || type || cursor
          ? [
              "No key is left that matches. A pattern covers the whole name, so try ",
              code("*text*"),
              ".",
            ]
          : [
              "This database is empty. Choose another above, or run ",
              code("SET greeting hello"),
              ".",
            ];
      const columns = /** @type {const} */ ({
        Key: "value",
        Type: "text",
        Size: "number",
        "Expires in": "number",
      });
      return [
        card(
          null,
          table(columns, rows, ...visit.unlessHidden(...advice)),
          pager(visit, "cursor", nextCursor(page)),
        ),
      ];
    }),
  ];
}

/** @param {Key} key */
export function sizeOf([, type, , size]) {
  if (size === null) {
    return type !== "queue" ? notPermitted() : "–";
  }
  return type === "string" ? bytes(size) : `${count(size)} ${size === 1 ? "item" : "items"}`;
}

/** @param {Key} key */
export function expiryOf([, , ttlMillis]) {
  if (ttlMillis === null) {
    return notPermitted();
  }
  return ttlMillis === NO_DEADLINE ? quiet("never") : duration(ttlMillis);
}
