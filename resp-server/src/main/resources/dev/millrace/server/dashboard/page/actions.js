// Changes something in the broker, once, and tells how that went.
import { toQuery } from "./bytes.js";
import { h, update } from "./dom.js";
import { button } from "./parts.js";
import { isOutage } from "./requests.js";
import { messageOf, parse } from "./visit.js";

/** @import { Parameters } from "./bytes.js" */
/** @import { Visit } from "./visit.js" */

const SUCCESS_MILLIS = 6000;

const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
/** @type {Set<string>} */
const underWay = new Set();
let noticeTimer = 0;

/**
 * Does nothing while the same action is still under way.
 * @param {Visit} visit
 * @param {Parameters} parameters
 * @param {(reply: string | number) => string} describe the success, as a sentence
 * @param {string} body
 * @returns {Promise<boolean>} whether it is known to have been done
 */
export async function act(visit, parameters, describe, body = "") {
  const action = `${visit.address("action", parameters)}&${toQuery({ body })}`;
  if (underWay.has(action)) {
    return false;
  }
  underWay.add(action);
  clearTimeout(noticeTimer);
  update(notice, "Waiting for the broker…");
  try {
    // Leaving the view must not leave it in doubt whether the action was taken.
    const options = { method: "POST", body, signal: null };
    const response = await visit.request("action", parameters, options);
    showSuccess(describe(parse(await response.text())));
    return true;
  } catch (error) {
    showFailure(error);
    return false;
  } finally {
    underWay.delete(action);
    visit.refresh();
  }
}

/** @param {string} text */
function showSuccess(text) {
  update(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update(notice), SUCCESS_MILLIS);
}

/**
 * A failure stays until it is dismissed, or another action begins.
 * @param {unknown} error
 */
function showFailure(error) {
  // A command that the server has given up waiting for may still take effect.
  const text = isOutage(error)
    ? `${messageOf(error)} The action is not confirmed, so check before you try it again.`
    : `Nothing was done. ${messageOf(error)}`;
  clearTimeout(noticeTimer);
  update(
    notice,
    h("span", { role: "alert" }, text),
    button("Dismiss", () => update(notice)),
  );
}
