import { decode, toQuery } from "./bytes.js";
import { h, update } from "./dom.js";

/** @import { Parameters } from "./bytes.js" */
/** @import { Child } from "./dom.js" */

/** A refresh waits at least this many times as long as the server took, to spare a busy broker. */
const REST_FACTOR = 40;
const LONGEST_REST_MILLIS = 10_000;
const NOTICE_MILLIS = 6000;

class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The stay on one view. Its requests and refreshes end with it. */
export class Visit {
  /** A cluster node's role in each of its shards, the default one first. Null on a single broker. */
  static roles = /** @type {URLSearchParams | null} */ (null);

  /** The broker's clock at its latest answer, which a test may have set apart from the browser's. */
  nowMillis = Date.now();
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
    const response = await fetch(`api/${path}?${this.#query(parameters)}`, {
      headers: { "X-Millrace-Dashboard": "1" },
      signal: this.#ending.signal,
      ...options,
    }).catch(() => {
      throw new Error("The broker does not answer. Is it still running?");
    });
    if (!response.ok) {
      throw new Refusal(response.status, (await response.text()).trim() || response.statusText);
    }
    this.nowMillis = Number(response.headers.get("X-Millrace-Time"));
    this.#serverMillis += Number(response.headers.get("X-Millrace-Took"));
    const roles = response.headers.get("X-Millrace-Shards");
    if (roles !== null && roles !== Visit.roles?.toString()) {
      Visit.roles = new URLSearchParams(roles);
      dispatchEvent(new Event("rolechange"));
    }
    return response;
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
   * Changes something, tells how it went, and refreshes the view.
   * @param {Parameters} parameters
   * @param {(reply: string | number) => string} describe
   * @param {string} body
   */
  async act(parameters, describe, body = "") {
    try {
      // Leaving the view must not leave it in doubt whether the action was taken.
      const response = await this.request("action", parameters, {
        method: "POST",
        body,
        signal: null,
      });
      notify(describe(parse(await response.text())));
    } catch (error) {
      notify(messageOf(error));
    }
    this.#changes.dispatchEvent(new Event("change"));
  }

  /**
   * A part of the view that is drawn now, after each action, and at intervals while it is visible.
   * @param {number} intervalMillis infinite for never
   * @param {(showProgress: (text: string) => void) => Promise<Child[]>} draw
   */
  live(intervalMillis, draw) {
    const problem = h("div", { class: "stack" });
    const content = h("div", { class: "stack" });
    /** @param {string} text */
    const showProgress = (text) => update(content, h("p", { class: "empty" }, text));
    let changed = false;
    this.#changes.addEventListener("change", () => {
      changed = true;
    });
    const refresh = async () => {
      for (let first = true; !this.#ending.signal.aborted; first = false) {
        changed = false;
        const spentBefore = this.#serverMillis;
        let restMillis = intervalMillis;
        try {
          update(content, ...(await draw(showProgress)));
          update(problem);
        } catch (error) {
          update(problem, this.#explain(error));
          // Asking again would only prompt for a password again, or fill the ACL log.
          restMillis = error instanceof Refusal && error.status < 500 ? Infinity : restMillis;
        }
        // A rate needs a second sample, and a first answer is often slow for loading classes.
        const spent = first ? 0 : this.#serverMillis - spentBefore;
        const earned = Math.min(spent * REST_FACTOR, LONGEST_REST_MILLIS);
        if (!changed) {
          await this.#rest(Math.max(restMillis, earned));
        }
      }
    };
    refresh();
    return h("div", { class: "stack" }, problem, content);
  }

  /** @param {Parameters} parameters */
  #query(parameters) {
    const { db, shard } = this.parameters;
    return toQuery({ db, shard, ...parameters });
  }

  /** @param {unknown} error */
  #explain(error) {
    const denied = error instanceof Refusal && (error.status === 401 || error.status === 403);
    return h(
      "p",
      { class: "problem", role: "alert" },
      `${messageOf(error)} `,
      denied && h("a", { href: "sign-in" }, "Sign in"),
    );
  }

  /** @param {number} millis */
  async #rest(millis) {
    await new Promise((wake) => {
      this.#changes.addEventListener("change", wake, { once: true });
      if (Number.isFinite(millis)) {
        setTimeout(() => {
          this.#changes.removeEventListener("change", wake);
          wake(undefined);
        }, millis);
      }
    });
    if (document.hidden) {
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

let noticeTimer = 0;

/** @param {string} text */
function notify(text) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  update(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update(notice), NOTICE_MILLIS);
}
