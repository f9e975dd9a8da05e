// Shows messages as they are published.
import { h, update } from "./dom.js";
import { count, timeOfDay } from "./format.js";
import { button, code, quiet, table, value } from "./parts.js";
import { send } from "./requests.js";
import { parse } from "./visit.js";

/** @import { Visit } from "./visit.js" */
/** @typedef {{ millis: number, channel: string, text: string }} Message */

const POLL_MILLIS = 500;
const MESSAGES_KEPT = 200;
const CHARACTERS_SHOWN = 1024;

/**
 * @param {Visit} visit
 * @param {string} name
 * @param {string} kind
 */
export function liveTail(visit, name, kind) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const opened = h("div", { class: "stack" });
  /** @type {Message[]} */
  let messages = [];
  let skipped = 0;
  let hasBegun = false;
  let isStopped = false;
  let resumedMillis = 0;
  /** @type {Promise<unknown>} */
  let polling = Promise.resolve();

  const poll = async () => {
    // A poll is never aborted, since it might then reach the server after the tail's end.
    const options = { method: "POST", signal: null };
    const response = await visit.request("tail", { id, name, kind }, options);
    /** @type {{ messages: Message[], skipped: number, isNew: boolean }} */
    const batch = parse(await response.text());
    messages = [...batch.messages, ...messages].slice(0, MESSAGES_KEPT);
    skipped += batch.skipped;
    resumedMillis = batch.isNew && hasBegun ? visit.nowMillis : resumedMillis;
    hasBegun = true;
  };
  // If this fails, the server ends the tail once nobody polls it.
  const unsubscribe = () =>
    send(`tail?id=${id}`, { method: "DELETE", keepalive: true }).catch(() => {});
  const stop = () => {
    isStopped = true;
    removeEventListener("pagehide", unsubscribe);
    polling.then(unsubscribe, unsubscribe);
    visit.refresh();
  };
  visit.onEnd(stop);
  addEventListener("pagehide", unsubscribe);

  const draw = async () => {
    if (!isStopped) {
      polling = poll();
      await polling;
    }
    const status = [
      isStopped ? "The tail has ended. Choose Listen to begin again." : "Listening.",
      resumedMillis > 0 &&
        `It was cut off until ${timeOfDay(resumedMillis)}, and may have missed messages.`,
      skipped > 0 && `${count(skipped)} messages came too fast to be shown.`,
      messages.length === MESSAGES_KEPT && `The latest ${MESSAGES_KEPT} are kept.`,
    ];
    const rows = messages.map((message) => [
      quiet(timeOfDay(message.millis)),
      message.channel,
      beginning(message, () => {
        update(opened, h("h2", {}, message.channel), value(message.text));
        opened.scrollIntoView({ block: "nearest" });
      }),
    ]);
    return [
      h(
        "div",
        { class: "row" },
        !isStopped && button("Stop", stop),
        quiet(status.filter(Boolean).join(" ")),
      ),
      table(
        { Time: "text", Channel: "code", Message: "value" },
        rows,
        "No message yet. Try ",
        code("PUBLISH news hello"),
        ".",
      ),
    ];
  };
  return h(
    "div",
    { class: "stack" },
    opened,
    visit.live(POLL_MILLIS, draw, { evenIfHidden: true }),
  );
}

/**
 * The start of a message, with a button that opens a long one.
 * @param {Message} message
 * @param {() => void} open
 */
function beginning({ text }, open) {
  if (text.length <= CHARACTERS_SHOWN) {
    return text;
  }
  // The first half of a surrogate pair would show as an escape.
  const start = text.slice(0, CHARACTERS_SHOWN).replace(/[\ud800-\udbff]$/, "");
  return h("span", {}, `${start}… `, button("Read on", open));
}
