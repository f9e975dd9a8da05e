import assert from "node:assert/strict";
import { test } from "node:test";
import { Queue, Worker } from "bullmq5";
import { connection, use } from "./fixture.js";
import { waitUntil } from "./server.js";

test("BullMQ 5: the repeat option runs a job again and again, and can be undone", async () => {
  const queue = use(new Queue("version5", { connection }));
  const leapDay = { pattern: "0 0 29 2 *" };
  await queue.add("leap", {}, { repeat: leapDay });
  assert.deepEqual(
    (await queue.getRepeatableJobs()).map((job) => job.name),
    ["leap"],
  );
  assert.equal(await queue.removeRepeatable("leap", leapDay), true);

  const counts: (number | undefined)[] = [];
  use(new Worker(queue.name, async (job) => counts.push(job.opts.repeat?.count), { connection }));
  await queue.add("tick", {}, { repeat: { every: 100, limit: 3 } });
  await waitUntil(async () => (await queue.getCompletedCount()) === 3);
  assert.deepEqual(counts, [1, 2, 3]);
  assert.equal(await queue.count(), 0);
});
