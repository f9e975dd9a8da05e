import { h, update } from "./dom.js";
import { time } from "./format.js";

const either = new Intl.ListFormat("en", { type: "disjunction" });

/** What a view says above its content: that its figures are old, or that some are left out. */
export class Notices {
  element = h("div", { class: "stack notices" });

  /** @type {Map<object, string>} */
  #outages = new Map();
  /** @type {Map<object, number>} */
  #drawnMillis = new Map();
  /** @type {Map<string, Record<string, string>>} */
  #accesses = new Map();

  /**
   * @param {object} source a request that waits, or a part whose refresh has failed
   * @param {string} reason
   */
  beginOutage(source, reason) {
    this.#outages.set(source, reason);
    this.#draw();
  }

  /**
   * Says whether there was one.
   * @param {object} source
   */
  endOutage(source) {
    const wasOut = this.#outages.delete(source);
    this.#draw();
    return wasOut;
  }

  /** @param {object} part */
  noteDrawn(part) {
    this.#drawnMillis.set(part, Date.now());
  }

  /**
   * @param {string} path
   * @param {Record<string, string>} access what the latest answer says of its user's rights
   */
  noteAccess(path, access) {
    this.#accesses.set(path, access);
    this.#draw();
  }

  /** Whether the user's rights keep anything from this view. */
  isAnythingLeftOut() {
    return this.#missingRights().length > 0;
  }

  #missingRights() {
    const accesses = [...this.#accesses.values()];
    const commands = new Set(accesses.flatMap(({ denied }) => (denied ? denied.split(",") : [])));
    const names = [...commands].sort().map((name) => name.replace("|", " ").toUpperCase());
    return [
      ...(accesses.some(({ keys }) => keys === "some") ? ["read every key and queue"] : []),
      ...(names.length > 0 ? [`run ${either.format(names)}`] : []),
    ];
  }

  #draw() {
    const [reason] = this.#outages.values();
    const oldestMillis = Math.min(...this.#drawnMillis.values());
    const age = Number.isFinite(oldestMillis)
      ? `What is shown is old, from ${time(oldestMillis)}.`
      : "";
    const missing = this.#missingRights();
    update(
      this.element,
      reason &&
        h(
          "p",
          { class: "problem outage", role: "alert" },
          h("b", {}, reason),
          ` ${age} The page keeps trying.`,
        ),
      missing.length > 0 &&
        h(
          "p",
          { class: "caution" },
          `This user may not ${missing.join(", nor ")}, so this view may be incomplete.`,
        ),
    );
  }
}
