import { account, signInForm } from "./account.js";
import { fromQuery } from "./bytes.js";
import { h } from "./dom.js";
import { empty, select } from "./parts.js";
import { changePlace } from "./place.js";
import { healthNotice } from "./verdict.js";
import { cluster } from "./views/cluster.js";
import { field } from "./views/field.js";
import { job } from "./views/job.js";
import { key } from "./views/key.js";
import { keys } from "./views/keys.js";
import { overview } from "./views/overview.js";
import { pubsub } from "./views/pubsub.js";
import { queue } from "./views/queue.js";
import { queues } from "./views/queues.js";
import { timeline } from "./views/timeline.js";
import { Visit } from "./visit.js";

const DATABASES = 16;
const MAX_DATABASES = 10_000;
const TABS = {
  overview: "Overview",
  queues: "Queues",
  timeline: "Timeline",
  keys: "Keys",
  pubsub: "Pub/sub",
  cluster: "Cluster",
};

/** @type {Map<string, { draw: (visit: Visit) => Node[], tab: keyof typeof TABS }>} */
const VIEWS = new Map([
  ["overview", { draw: overview, tab: "overview" }],
  ["queues", { draw: queues, tab: "queues" }],
  ["queue", { draw: queue, tab: "queues" }],
  ["job", { draw: job, tab: "queues" }],
  ["field", { draw: field, tab: "queues" }],
  ["timeline", { draw: timeline, tab: "timeline" }],
  ["keys", { draw: keys, tab: "keys" }],
  ["key", { draw: key, tab: "keys" }],
  ["pubsub", { draw: pubsub, tab: "pubsub" }],
  ["cluster", { draw: cluster, tab: "cluster" }],
]);

const header = /** @type {HTMLElement} */ (document.querySelector("header"));
// It is made once, since its image could not be loaded again during an outage.
const brand = h(
  "strong",
  {},
  h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }),
  "Millrace",
);
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @param {Event} [cause] */
function show(cause) {
  const [, name = "overview", query = ""] = /^#\/([^?]+)\??(.*)/.exec(location.hash) ?? [];
  const visit = new Visit(name, fromQuery(query));
  const view = VIEWS.get(name);
  const tab = view?.tab ?? "overview";
  const { id, queue, key } = visit.parameters;
  document.title = `${id ?? queue ?? key ?? TABS[tab]} · Millrace`;
  const drawHeader = () => header.replaceChildren(...navigation(visit, tab));
  drawHeader();
  const leaving = new AbortController();
  addEventListener("rolechange", drawHeader, leaving);
  const scrollToPlace = changePlace(name);
  main.replaceChildren(
    ...(cause instanceof CustomEvent
      ? signInForm(cause.detail)
      : [
          visit.notices.element,
          healthNotice(visit),
          ...(view?.draw(visit) ?? [empty("There is no such page. Choose one above.")]),
        ]),
  );
  scrollToPlace();
  for (const type of ["hashchange", "userchange", "signin"]) {
    addEventListener(type, leave, leaving);
  }
  /** @param {Event} event */
  function leave(event) {
    const focused = event.type === "signin" ? "user" : document.activeElement?.getAttribute("name");
    visit.end();
    leaving.abort();
    show(event);
    // Someone who has just searched can type on. Anyone else goes on from the top of the view.
    ((focused && document.getElementsByName(focused)[0]) || main).focus({ preventScroll: true });
  }
}

/**
 * @param {Visit} visit
 * @param {string} current
 */
function navigation(visit, current) {
  const links = Object.entries(TABS)
    .filter(([name]) => name !== "cluster" || Visit.roles)
    .map(([name, label]) =>
      h("a", { href: visit.address(name), "aria-current": name === current && "page" }, label),
    );
  const place = Visit.roles ? shardChoice(visit, Visit.roles) : databaseChoice(visit);
  place.addEventListener("change", (event) => {
    const { name, value } = /** @type {HTMLSelectElement} */ (event.target);
    location.hash = visit.address(current, { [name]: value });
  });
  return [brand, h("nav", { class: "tabs", "aria-label": "Views" }, ...links), place, account];
}

/** @param {Visit} visit */
function databaseChoice(visit) {
  // A further database is reached by its number in the address.
  const length = Math.min(Math.max(DATABASES, Number(visit.parameters.db) + 1 || 0), MAX_DATABASES);
  const numbers = Array.from({ length }, (_, db) => [db, String(db)]);
  return select("Database", "db", Object.fromEntries(numbers), visit.parameters.db);
}

/**
 * @param {Visit} visit
 * @param {URLSearchParams} roles
 */
function shardChoice(visit, roles) {
  const labels = Array.from(roles, ([shard, role]) => [shard, `${shard} (${role})`]);
  const chosen = visit.parameters.shard ?? labels[0]?.[0];
  return select("Shard", "shard", Object.fromEntries(labels), chosen);
}

show();
