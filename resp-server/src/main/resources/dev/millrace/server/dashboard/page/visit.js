import { askToSignIn, showUser } from "./account.js";
import { decode, fromQuery, toQuery } from "./bytes.js";
import { h, update } from "./dom.js";
import { time } from "./format.js";
import { Notices } from "./notices.js";
import { button, quiet } from "./parts.js";
import { isOutage, NoAnswer, Refusal, send } from "./requests.js";

/** @import { Parameters } from "./bytes.js" */
/** @import { Child } from "./dom.js" */

/** A refresh waits at least this many times as long as the server took, to spare a busy broker. */
const REST_FACTOR = 40;
const LONGEST_REST_MILLIS = 10_000;
const SEARCH_INTERVAL_MILLIS = 3000;
const LONGEST_SEARCH_REST_MILLIS = 300_000;
const OUTAGE_REST_MILLIS = 1000;
const REFUSAL_REST_MILLIS = 5000;
/** Once a request has waited this long, the view is marked as old. */
const SILENCE_MILLIS = 3000;

/** @typedef {(showProgress: (text: string) => void) => Promise<Child[]>} Draw */

/** The stay on one view. Its requests and refreshes end with it. */
export class Visit {
  /** A cluster node's role in each of its shards, the default one first. Null on a single broker. */
  static roles = /** @type {URLSearchParams | null} */ (null);

  /** The broker's clock at its latest answer, which a test may have set apart from the browser's. */
  nowMillis = Date.now();
  notices = new Notices();
  #serverMillis = 0;
  #ending = new AbortController();
  #changes = new EventTarget();

  /**
   * @param {string} view
   * @param {Record<string, string>} parameters
   */
  constructor(view, parameters) {
    this.view = view;
    this.parameters = parameters;
  }

  end() {
    this.#ending.abort();
  }

  /** @param {() => unknown} action */
  onEnd(action) {
    this.#ending.signal.addEventListener("abort", action);
  }

  /** Draws every part again now. */
  refresh() {
    this.#changes.dispatchEvent(new Event("change"));
  }

  /**
   * What to say of an empty list. The advice would be false if the user's rights have emptied it.
   * @param {...Child} advice
   */
  unlessHidden(...advice) {
    return this.notices.isAnythingLeftOut() ? ["Nothing is here that this user may see."] : advice;
  }

  /**
   * The address of a view in the same database or shard.
   * @param {string} view
   * @param {Parameters} parameters
   */
  address(view, parameters = {}) {
    const query = this.#query(parameters);
    return query ? `#/${view}?${query}` : `#/${view}`;
  }

  /**
   * @param {string} view
   * @param {Parameters} parameters
   * @param {...Child} label
   */
  link(view, parameters, ...label) {
    return h("a", { href: this.address(view, parameters) }, ...label);
  }

  /**
   * @param {string} path
   * @param {Parameters} parameters
   * @param {RequestInit} options
   */
  async request(path, parameters, options = {}) {
    const { signal } = this.#ending;
    const waiting = {};
    const silence = setTimeout(
      () => this.notices.beginOutage(waiting, new NoAnswer().message),
      SILENCE_MILLIS,
    );
    try {
      const response = await send(`${path}?${this.#query(parameters)}`, { signal, ...options });
      if (!signal.aborted) {
        this.#readHeaders(path, response);
      }
      return response;
    } catch (error) {
      if (error instanceof Refusal && error.status === 401 && !signal.aborted) {
        askToSignIn(error.message);
      }
      throw error;
    } finally {
      clearTimeout(silence);
      this.notices.endOutage(waiting);
    }
  }

  /**
   * @param {string} path
   * @param {Response} response
   */
  #readHeaders(path, response) {
    const access = fromQuery(response.headers.get("X-Millrace-Access") ?? "");
    showUser(access.user ?? "", access.signedIn === "yes");
    this.notices.noteAccess(path, access);
    this.nowMillis = Number(response.headers.get("X-Millrace-Time"));
    this.#serverMillis += Number(response.headers.get("X-Millrace-Took"));
    const roles = response.headers.get("X-Millrace-Shards");
    if (roles !== null && roles !== Visit.roles?.toString()) {
      Visit.roles = new URLSearchParams(roles);
      dispatchEvent(new Event("rolechange"));
    }
  }

  /**
   * @template Answer
   * @param {string} path
   * @param {Parameters} parameters
   * @returns {Promise<Answer>}
   */
  async get(path, parameters = {}) {
    return parse(await (await this.request(path, parameters)).text());
  }

  /**
   * A part of the view that is drawn now, after each action, and at intervals while it is visible.
   * @param {number} intervalMillis
   * @param {Draw} draw
   */
  live(
    intervalMillis,
    draw,
    { evenIfHidden = false, longestRestMillis = LONGEST_REST_MILLIS } = {},
  ) {
    const content = h("div", { class: "stack live" });
    let isDrawn = false;
    /** @param {string} text */
    const showProgress = (text) => isDrawn || update(content, h("p", { class: "empty" }, text));
    let changed = false;
    this.#changes.addEventListener("change", () => {
      changed = true;
    });
    /** Gives the time to rest. */
    const drawOnce = async () => {
      const spentBefore = this.#serverMillis;
      try {
        const drawn = await draw(showProgress);
        // A rate needs a second sample, and a first answer is often slow for loading classes.
        const spent = isDrawn ? this.#serverMillis - spentBefore : 0;
        const restMillis = Math.max(
          intervalMillis,
          Math.min(spent * REST_FACTOR, longestRestMillis),
        );
        update(content, ...drawn, restMillis > LONGEST_REST_MILLIS && this.#age());
        isDrawn = true;
        this.notices.noteDrawn(content);
        if (this.notices.endOutage(content)) {
          this.refresh();
        }
        return restMillis;
      } catch (error) {
        if (isOutage(error)) {
          this.notices.beginOutage(content, messageOf(error));
          return OUTAGE_REST_MILLIS;
        }
        update(content, h("p", { class: "problem", role: "alert" }, messageOf(error)));
        this.notices.noteDrawn(content);
        this.notices.endOutage(content);
        return REFUSAL_REST_MILLIS;
      }
    };
    const keepDrawing = async () => {
      while (!this.#ending.signal.aborted) {
        changed = false;
        const restMillis = await drawOnce();
        if (!changed) {
          await this.#rest(restMillis, evenIfHidden);
        }
      }
    };
    keepDrawing();
    return content;
  }

  /**
   * A live part that may cost the broker much. It then rests for long, and says how old it is.
   * @param {Draw} draw
   */
  search(draw) {
    return this.live(SEARCH_INTERVAL_MILLIS, draw, {
      longestRestMillis: LONGEST_SEARCH_REST_MILLIS,
    });
  }

  /** @param {Parameters} parameters */
  #query(parameters) {
    const { db, shard } = this.parameters;
    return toQuery({ db, shard, ...parameters });
  }

  #age() {
    return h(
      "div",
      { class: "row" },
      quiet(`As found at ${time(Date.now())}.`),
      button("Search again", () => this.refresh()),
    );
  }

  /**
   * @param {number} millis
   * @param {boolean} evenIfHidden
   */
  async #rest(millis, evenIfHidden) {
    await new Promise((wake) => {
      this.#changes.addEventListener("change", wake, { once: true });
      if (Number.isFinite(millis)) {
        setTimeout(() => {
          this.#changes.removeEventListener("change", wake);
          wake(undefined);
        }, millis);
      }
    });
    if (document.hidden && !evenIfHidden) {
      await new Promise((wake) =>
        document.addEventListener("visibilitychange", wake, { once: true }),
      );
    }
  }
}

/** @param {string} json */
export function parse(json) {
  return JSON.parse(json, (_, value) => (typeof value === "string" ? decode(value) : value));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
