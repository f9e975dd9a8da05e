// Brings someone who goes back to a list to the same search, page and place on it.
import { fromQuery } from "./bytes.js";
import { h } from "./dom.js";

/** @import { Visit } from "./visit.js" */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** How far each address was scrolled when it was left. @type {Map<string, number>} */
const scrolls = new Map();
let current = "";
let isLinkBack = false;

history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  isLinkBack = target instanceof Element && target.matches("a.back");
});

/**
 * Call it before a view takes the place of the last one, and its result once it has.
 * @param {string} view
 */
export function changePlace(view) {
  scrolls.set(current, scrollY);
  current = location.hash;
  sessionStorage.setItem(`last ${view}`, current);
  // An entry of the browser's history that has been marked is being returned to.
  const top = isLinkBack || history.state?.seen ? (scrolls.get(current) ?? 0) : 0;
  isLinkBack = false;
  history.replaceState({ seen: true }, "");
  return () => {
    // The view has yet to load, so it is given the height that it will need.
    main.style.minHeight = top ? `${top + innerHeight - main.offsetTop}px` : "";
    main.style.overflowAnchor = top ? "none" : "";
    scrollTo(0, top);
  };
}

/**
 * A link to a view as it was last left, if that was with the same parameters as those `required`.
 * @param {Visit} visit
 * @param {string} view
 * @param {string} label
 * @param {Record<string, string | undefined>} required
 * @param {Record<string, string | undefined>} otherwise further parameters, if it was not
 */
export function linkBack(visit, view, label, required = {}, otherwise = {}) {
  const last = sessionStorage.getItem(`last ${view}`);
  const had = fromQuery(last?.replace(/^[^?]*\??/, "") ?? "");
  const { db, shard } = visit.parameters;
  const fits = Object.entries({ db, shard, ...required }).every(
    ([name, text]) => had[name] === text,
  );
  const href = last && fits ? last : visit.address(view, { ...required, ...otherwise });
  return h("p", {}, h("a", { class: "back", href }, `← ${label}`));
}
