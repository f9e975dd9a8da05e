import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { badge, card, heading, quiet, table } from "../parts.js";
import { Visit } from "../visit.js";

/**
 * @typedef {object} Member
 * @property {string} node
 * @property {string} address where it serves clients; empty until it does
 * @property {string} role
 * @property {number} offset how far its log reaches; 0 if that is not known
 */

/**
 * @typedef {object} Shard
 * @property {number} number
 * @property {number} slots
 * @property {number} keys
 * @property {number} usedBytes
 * @property {number} diskBytes
 * @property {Member[]} replicas
 */

/**
 * @typedef {object} Status
 * @property {string} state
 * @property {Shard[]} shards
 * @property {{ from: number, to: number, slots: number, problem: string }[]} moves
 * @property {{ id: string, address: string, state: string, keeper: boolean }[]} nodes
 */

const SLOTS = 16_384;

/** @param {Visit} visit */
export function cluster(visit) {
  return [
    visit.live(1000, async () => {
      /** @type {{ self: string, status: Status }} */
      const { self, status } = await visit.get("cluster", { shard: undefined });
      return [
        heading("Cluster", [badge(status.state)]),
        moves(status),
        shards(visit, status),
        nodes(status, self),
      ];
    }),
  ];
}

/** @param {Status} status */
function moves({ moves }) {
  const rows = moves.map((move) => [
    `Shard ${move.from} → shard ${move.to}`,
    count(move.slots),
    move.problem && h("span", { "data-tone": "failed" }, move.problem),
  ]);
  return (
    rows.length > 0 &&
    card("Moves under way", table({ Move: "text", "Slots left": "number", Problem: "value" }, rows))
  );
}

/**
 * @param {Visit} visit
 * @param {Status} status
 */
function shards(visit, { shards }) {
  const most = Math.max(...shards.map((shard) => shard.slots));
  const rows = shards.map((shard) => {
    const number = String(shard.number);
    const name = `Shard ${number}`;
    const leader = shard.replicas.find(leads);
    return [
      h(
        "span",
        {},
        Visit.roles?.has(number) ? visit.link("queues", { shard: number }, name) : name,
        " ",
        !leader && badge("no leader"),
      ),
      h(
        "span",
        {},
        h("progress", { max: most, value: shard.slots, "aria-hidden": "true" }),
        ` ${((shard.slots / SLOTS) * 100).toFixed(1)}%`,
      ),
      count(shard.slots),
      leader ? count(shard.keys) : "–",
      leader ? bytes(shard.usedBytes) : "–",
      leader ? bytes(shard.diskBytes) : "–",
      lines(shard.replicas, (member) => [member.address || member.node, " ", badge(member.role)]),
      lines(shard.replicas, (member) => [lag(member, leader)]),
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
        "In heap": "number",
        "On disk": "number",
        Members: "text",
        "Entries behind": "number",
      },
      rows,
    ),
  );
}

/**
 * @param {Status} status
 * @param {string} self
 */
function nodes({ nodes, shards }, self) {
  const members = shards.flatMap((shard) => shard.replicas);
  const rows = nodes.map((node) => {
    const own = members.filter((member) => member.node === node.address);
    return [
      h("span", {}, node.address, node.id === self && quiet(" (this one)")),
      badge(node.state),
      node.keeper && "Keeper",
      count(own.length),
      count(own.filter(leads).length),
    ];
  });
  return card(
    "Nodes",
    table(
      { Node: "text", State: "text", Catalog: "text", Replicas: "number", Leads: "number" },
      rows,
    ),
  );
}

/** @param {Member} member */
const leads = (member) => member.role === "leader";

/**
 * @param {Member} member
 * @param {Member | undefined} leader
 */
const lag = (member, leader) =>
  leader && member !== leader && member.offset > 0
    ? count(Math.max(0, leader.offset - member.offset))
    : quiet("–");

/**
 * @param {Member[]} members
 * @param {(member: Member) => (Node | string)[]} draw
 */
const lines = (members, draw) =>
  h("div", {}, ...members.map((member) => h("div", {}, ...draw(member))));
