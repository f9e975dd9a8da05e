import assert from "node:assert/strict";
import { test } from "node:test";
import { Queue, Worker, type WorkerOptions } from "bullmq";
import { Redis } from "ioredis";
import { connection, use } from "./fixture.js";
import { Server, waitUntil } from "./server.js";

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

test("results that are kept stop at the reserve, and the broker restarts and drains", async () => {
  const heap = "-Xmx48m -XX:TieredStopAtLevel=1 -XX:+ExitOnOutOfMemoryError";
  const settings = ["--appendfsync", "no", "--spill-to-disk", "no"];
  const small = await Server.create(undefined, settings, { JAVA_OPTS: heap });
  use({ close: () => small.remove() });
  const options = { connection: small.connection };
  const queue = use(new Queue("backlog", options));
  queue.on("error", () => {});
  const batch = Array.from({ length: 200 }, () => ({ name: "job", data: "x".repeat(4000) }));
  await assert.rejects(async () => {
    for (;;) {
      await queue.addBulk(batch);
    }
  }, /OOM/);

  const work = (handler: (id: number) => unknown, more: Partial<WorkerOptions>) => {
    const chosen = { ...options, concurrency: 20, ...more };
    return use(new Worker(queue.name, async (job) => handler(Number(job.id)), chosen));
  };
  let refused = false;
  const hoarder = work((id) => {
    if (id % 2 === 0) {
      throw new Error("y".repeat(2000));
    }
    return "y".repeat(2000);
  }, {});
  hoarder.on("error", (error) => {
    refused ||= error.message.includes("OOM");
  });
  await waitUntil(() => refused);
  await hoarder.close(true);
  await small.kill();
  await small.start();

  // A torn script would have left a job in no state, or in two.
  const counts = Object.values(await queue.getJobCounts());
  const admin = new Redis(small.connection);
  use({ close: () => admin.quit() });
  assert.equal(
    counts.reduce((sum, count) => sum + count),
    Number(await admin.get(queue.toKey("id"))),
  );
  work(() => null, { removeOnComplete: { count: 0 } }).on("error", () => {});
  await waitUntil(async () => (await queue.getWaitingCount()) === 0);
  await queue.add("welcome again", {});
});
