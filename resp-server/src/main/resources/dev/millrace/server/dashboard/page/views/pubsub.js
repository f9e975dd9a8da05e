import { isCut } from "../bytes.js";
import { count } from "../format.js";
import {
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
import { liveTail } from "../tail.js";

/** @import { Visit } from "../visit.js" */
/** @import { Page } from "../parts.js" */

const KINDS = { channel: "Channels", pattern: "Patterns", shard: "Shard channels" };

/** @param {Visit} visit */
export function pubsub(visit) {
  const { kind = "channel", match, tail, tailKind = "pattern" } = visit.parameters;
  const listing = async (/** @type {(text: string) => void} */ showProgress) => {
    /** @type {Page<[name: string, subscribers: string]>} */
    const page = await scan(visit, "channels", showProgress);
    const rows = page.rows
      .sort(([first], [second]) => first.localeCompare(second))
      .map(([name, subscribers]) => [
        isCut(name)
          ? name
          : visit.link("pubsub", { kind, match, tail: name, tailKind: kind }, name),
        count(subscribers),
      ]);
    const advice = match
      ? ["No subscription matches. A pattern covers the whole name, so try ", code("*text*"), "."]
      : [
          "Nobody listens to one. They appear here once a client subscribes; a tail of ",
          code("*"),
          " shows what is published anyway.",
        ];
    return [
      table({ Name: "value", Subscribers: "number" }, rows, ...advice),
      pager(visit, "cursor", nextCursor(page)),
    ];
  };
  return [
    heading("Pub/sub"),
    card(
      "Subscriptions",
      filter(
        visit,
        "List",
        { tail, tailKind },
        input("Matching", { name: "match", value: match, placeholder: "*" }),
        select("Kind", "kind", KINDS, kind),
      ),
      visit.search(listing),
    ),
    card(
      "Live tail",
      filter(
        visit,
        "Listen",
        { kind, match },
        input("Listen to", { name: "tail", value: tail ?? "*", required: "" }),
        select(
          "As a",
          "tailKind",
          { pattern: "Pattern", channel: "Channel", shard: "Shard channel" },
          tailKind,
        ),
      ),
      tail
        ? liveTail(visit, tail, tailKind)
        : quiet("While it listens, the dashboard counts as a subscriber."),
    ),
  ];
}
