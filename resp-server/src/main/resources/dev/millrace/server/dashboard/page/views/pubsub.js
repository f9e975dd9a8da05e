import { h, update } from "../dom.js";
import { count } from "../format.js";
import {
  button,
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
import { messageOf, parse } from "../visit.js";

/** @import { Visit } from "../visit.js" */
/** @import { Page } from "../parts.js" */
/** @typedef {{ millis: number, channel: string, text: string }} Message */

const KINDS = { channel: "Channels", pattern: "Patterns", shard: "Shard channels" };
const MESSAGES_KEPT = 200;

/** @param {Visit} visit */
export function pubsub(visit) {
  const { kind = "channel", match, tail, tailKind = "pattern" } = visit.parameters;
  const listing = async (/** @type {(text: string) => void} */ showProgress) => {
    /** @type {Page<[name: string, subscribers: string]>} */
    const page = await scan(visit, "channels", showProgress);
    const rows = page.rows
      .sort(([first], [second]) => first.localeCompare(second))
      .map(([name, subscribers]) => [
        visit.link("pubsub", { kind, match, tail: name, tailKind: kind }, name),
        count(subscribers),
      ]);
    const advice = [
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
      visit.live(match ? Infinity : 2000, listing),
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

/**
 * @param {Visit} visit
 * @param {string} name
 * @param {string} kind
 */
function liveTail(visit, name, kind) {
  const area = h("div", { class: "stack" });
  /** @type {Message[]} */
  let messages = [];
  let skipped = 0;
  /**
   * @param {string} status
   * @param {() => unknown} [stop]
   */
  const draw = (status, stop) => {
    const rows = messages.map(({ millis, channel, text }) => [
      quiet(new Date(millis).toLocaleTimeString()),
      channel,
      text,
    ]);
    const note = skipped > 0 ? ` ${count(skipped)} messages came too fast to be shown.` : "";
    update(
      area,
      h("div", { class: "row" }, stop && button("Stop", stop), quiet(status + note)),
      table(
        { Time: "text", Channel: "code", Message: "value" },
        rows,
        "No message yet. Try ",
        code("PUBLISH news hello"),
        ".",
      ),
    );
  };
  const listen = async () => {
    const { body } = await visit.request("tail", { name, kind });
    const reader = /** @type {ReadableStream} */ (body)
      .pipeThrough(new TextDecoderStream())
      .getReader();
    let unfinished = "";
    for (
      let chunk = { done: false, value: "" };
      !chunk.done;
      chunk = /** @type {typeof chunk} */ (await reader.read())
    ) {
      const lines = (unfinished + chunk.value).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        /** @type {{ messages: Message[], skipped: number }} */
        const batch = parse(line);
        messages = [...batch.messages.reverse(), ...messages].slice(0, MESSAGES_KEPT);
        skipped += batch.skipped;
      }
      draw("Listening.", () => reader.cancel());
    }
  };
  listen().then(
    () => draw("The tail has ended. Choose Listen to begin again."),
    (error) => draw(messageOf(error)),
  );
  return area;
}
