import assert from "node:assert/strict";
import { test } from "node:test";
import { Queue, Worker } from "bullmq";
import { connection, server, use } from "./fixture.js";
import { waitUntil } from "./server.js";

const PRODUCERS = 4;
const WORKERS = 2;
const CONCURRENCY = 4;
const JOBS_PER_PHASE = 300;

/** Clients report each failed reconnection while the server is down. */
function expectOutage(): void {}

test("kill -9 in mid-run: no job is lost, and the workers resume by themselves", async () => {
  const queue = use(new Queue<{ n: number }, number>("crash", { connection }));
  queue.on("error", expectOutage);
  const ran = new Set<number>();
  const finished = new Set<number>();
  const ranAfterFinishing: number[] = [];
  for (let i = 0; i < WORKERS; i++) {
    const worker = new Worker<{ n: number }, number>(
      queue.name,
      async ({ data: { n } }) => {
        ran.add(n);
        if (finished.has(n)) {
          ranAfterFinishing.push(n);
        }
        return 2 * n;
      },
      // A job whose delivery was cut off comes back through the check for stalled jobs.
      {
        connection,
        concurrency: CONCURRENCY,
        lockDuration: 2000,
        stalledInterval: 500,
        maxStalledCount: 100,
      },
    );
    use(worker).on("error", expectOutage);
    worker.on("completed", (job) => finished.add(job.data.n));
  }

  // A fixed id makes it harmless that the client sends an unanswered command again.
  let added = 0;
  let producing = true;
  const producers = Array.from({ length: PRODUCERS }, async () => {
    while (producing) {
      const n = added++;
      await queue.add("double", { n }, { jobId: `job-${n}`, delay: n % 5 === 0 ? 50 : 0 });
    }
  });
  try {
    await waitUntil(() => finished.size >= JOBS_PER_PHASE);
    await server.kill();
    const finishedAtCrash = finished.size;
    await server.start();
    await waitUntil(() => finished.size >= finishedAtCrash + JOBS_PER_PHASE);
  } finally {
    producing = false;
    await Promise.all(producers);
  }

  await waitUntil(async () => (await queue.getCompletedCount()) >= added);
  const results = (await queue.getCompleted()).map((job) => job.returnvalue);
  assert.deepEqual(
    results.sort((a, b) => a - b),
    Array.from({ length: added }, (_, n) => 2 * n),
  );
  assert.equal(ran.size, added);
  assert.deepEqual(ranAfterFinishing, []);
  assert.equal(await queue.getJobCountByTypes("waiting", "delayed", "active", "failed"), 0);
});
