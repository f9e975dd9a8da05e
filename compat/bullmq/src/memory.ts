import assert from "node:assert/strict";
import { test } from "node:test";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { connection, use } from "./fixture.js";
import { waitUntil } from "./server.js";

test("full memory refuses new jobs, while a worker takes, renews, retries and finishes", async () => {
  const queue = use(new Queue("full", { connection }));
  await queue.add("plain", {}, { removeOnComplete: true });
  await queue.add("urgent", {}, { removeOnComplete: true, priority: 1 });
  await queue.add("later", {}, { removeOnComplete: true, delay: 50 });
  await queue.add("flaky", {}, { removeOnComplete: true, attempts: 2, backoff: 10 });
  const admin = new Redis(connection);
  await admin.config("SET", "maxmemory", "1");
  try {
    await assert.rejects(queue.add("refused", {}), /OOM/);
    const finished: string[] = [];
    const worker = new Worker(
      queue.name,
      async (job, token) => {
        assert.equal(await job.extendLock(token ?? "", 30_000), 1);
        if (job.name === "flaky" && job.attemptsMade === 0) {
          throw new Error("once");
        }
      },
      { connection },
    );
    use(worker).on("completed", (job) => finished.push(job.name));
    const errors: Error[] = [];
    worker.on("error", (error) => errors.push(error));
    await waitUntil(() => finished.length === 4);
    assert.deepEqual(finished.sort(), ["flaky", "later", "plain", "urgent"]);
    await waitUntil(async () => (await admin.exists(queue.toKey("stalled-check"))) === 1);
    assert.deepEqual(errors, []);
  } finally {
    await admin.config("SET", "maxmemory", "0");
    admin.disconnect();
  }
});
