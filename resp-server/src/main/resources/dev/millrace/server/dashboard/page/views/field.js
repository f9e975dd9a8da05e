import { count } from "../format.js";
import { block, card, heading, pager, quiet } from "../parts.js";
import { linkBack } from "../place.js";

/** @import { Visit } from "../visit.js" */

/**
 * A job's payload, result or other long text as it is stored, a page at a time.
 * @param {Visit} visit
 */
export function field(visit) {
  const { queue, bullmq, id = "", field = "payload", from = "0" } = visit.parameters;
  const draw = async () => {
    /** @type {{ text: string, end: number, more: boolean }} */
    const { text, end, more } = await visit.get("job-field", { queue, bullmq, id, field, from });
    const start = Math.min(Number(from) + 1, end);
    return [
      heading(id, [quiet(`${field}, bytes ${count(start)} to ${count(end)}`)]),
      card(null, block(text), pager(visit, "from", more ? String(end) : null)),
    ];
  };
  return [linkBack(visit, "job", id, { queue, bullmq, id }), visit.search(draw)];
}
