import { h } from "../dom.js";
import { count } from "../format.js";
import { badge, card, heading, quiet, table } from "../parts.js";
import { Visit } from "../visit.js";

/**
 * @typedef {object} Member
 * @property {string} address where it serves clients
 * @property {string} role
 * @property {number | null} lag log entries behind the leader
 */

/**
 * @typedef {object} Shard
 * @property {number} number
 * @property {string} state
 * @property {number} slots
 * @property {number | null} keys
 * @property {Member[]} members
 */

/**
 * @typedef {object} Cluster
 * @property {Shard[]} shards
 * @property {{ from: number, to: number, slots: number, problem: string }[]} moves
 * @property {{ name: string, state: string, replicas: number, leads: number, self: boolean }[]} nodes
 */

const SLOTS = 16_384;

/** @param {Visit} visit */
export function cluster(visit) {
  return [
    heading("Cluster"),
    visit.live(1000, async () => {
      /** @type {Cluster} */
      const answer = await visit.get("cluster", { shard: undefined });
      return [moves(answer), shards(visit, answer), nodes(answer)];
    }),
  ];
}

/** @param {Cluster} answer */
function moves({ moves }) {
  const rows = moves.map((move) => [
    `Shard ${move.from} → shard ${move.to}`,
    count(move.slots),
    move.problem ? h("span", { "data-tone": "failed" }, move.problem) : quiet("Moving"),
  ]);
  return (
    rows.length > 0 &&
    card("Moves under way", table({ Move: "text", "Slots left": "number", State: "value" }, rows))
  );
}

/**
 * @param {Visit} visit
 * @param {Cluster} answer
 */
function shards(visit, { shards }) {
  const most = Math.max(...shards.map((shard) => shard.slots));
  const rows = shards.map((shard) => {
    const name = `Shard ${shard.number}`;
    return [
      h(
        "span",
        {},
        Visit.roles?.has(`${shard.number}`) ? visit.link("queues", { shard: `${shard.number}` }, name) : name,
        " ",
        shard.state !== "ok" && badge(shard.state),
      ),
      h(
        "span",
        {},
        h("progress", { max: most, value: shard.slots, "aria-hidden": "true" }),
        ` ${((shard.slots / SLOTS) * 100).toFixed(1)}%`,
      ),
      count(shard.slots),
      shard.keys === null ? "–" : count(shard.keys),
      lines(shard.members.map((member) => [member.address, " ", badge(member.role)])),
      lines(shard.members.map((member) => [member.lag === null ? quiet("–") : count(member.lag)])),
    ];
  });
  return card(
    "Shards",
    table(
      {
        Shard: "text",
        Share: "text",
        Slots: "number",
        Keys: "number",
        Members: "text",
        "Entries behind": "number",
      },
      rows,
    ),
  );
}

/** @param {Cluster} answer */
function nodes({ nodes }) {
  const rows = nodes.map((node) => [
    h("span", {}, node.name, node.self && quiet(" (this one)")),
    badge(node.state),
    count(node.replicas),
    count(node.leads),
  ]);
  return card(
    "Nodes",
    table({ Node: "text", State: "text", Replicas: "number", Leads: "number" }, rows),
  );
}

/** @param {(Node | string)[][]} parts */
const lines = (parts) => h("div", {}, ...parts.map((line) => h("div", {}, ...line)));
