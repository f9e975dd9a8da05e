import { fromQuery } from "./bytes.js";
import { h } from "./dom.js";
import { empty, select } from "./parts.js";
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
const TABS = {
  overview: "Overview",
  queues: "Queues",
  timeline: "Timeline",
  keys: "Keys",
  pubsub: "Pub/sub",
};

/** @type {Map<string, { draw: (visit: Visit) => Node[], tab: keyof typeof TABS }>} */
const VIEWS = new Map([
  ["overview", { draw: overview, tab: "overview" }],
  ["queues", { draw: queues, tab: "queues" }],
  ["queue", { draw: queue, tab: "queues" }],
  ["job", { draw: job, tab: "queues" }],
  ["timeline", { draw: timeline, tab: "timeline" }],
  ["keys", { draw: keys, tab: "keys" }],
  ["key", { draw: key, tab: "keys" }],
  ["pubsub", { draw: pubsub, tab: "pubsub" }],
]);

const header = /** @type {HTMLElement} */ (document.querySelector("header"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

function show() {
  const [, name = "overview", query = ""] = /^#\/([^?]+)\??(.*)/.exec(location.hash) ?? [];
  const visit = new Visit(name, fromQuery(query));
  const view = VIEWS.get(name);
  const tab = view?.tab ?? "overview";
  const { id, queue, key } = visit.parameters;
  document.title = `${id ?? queue ?? key ?? TABS[tab]} · Millrace`;
  header.replaceChildren(...navigation(visit, tab));
  main.replaceChildren(
    ...(view?.draw(visit) ?? [empty("There is no such page. Choose one above.")]),
  );
  addEventListener(
    "hashchange",
    () => {
      const field = document.activeElement?.getAttribute("name");
      visit.end();
      show();
      scrollTo(0, 0);
      // Someone who has just searched can type on. Anyone else goes on from the top of the view.
      ((field && document.getElementsByName(field)[0]) || main).focus({ preventScroll: true });
    },
    { once: true },
  );
}

/**
 * @param {Visit} visit
 * @param {string} current
 */
function navigation(visit, current) {
  const links = Object.entries(TABS).map(([name, label]) =>
    h("a", { href: visit.address(name), "aria-current": name === current && "page" }, label),
  );
  const numbers = Object.fromEntries(
    Array.from({ length: DATABASES }, (_, db) => [db, String(db)]),
  );
  const database = select("Database", "db", numbers, visit.parameters.db);
  database.addEventListener("change", (event) => {
    location.hash = visit.address(current, {
      db: /** @type {HTMLSelectElement} */ (event.target).value,
    });
  });
  return [
    h("strong", {}, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Millrace"),
    h("nav", { class: "tabs", "aria-label": "Views" }, ...links),
    database,
  ];
}

show();
