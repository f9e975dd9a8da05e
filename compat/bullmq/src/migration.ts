import assert from "node:assert/strict";
import { test } from "node:test";
import { FlowProducer, Queue, Worker } from "bullmq";
import { use } from "./fixture.js";
import { Server, waitUntil } from "./server.js";

const JOBS = 200;
const JOBS_ON_REDIS = 50;
const CONCURRENCY = 4;

/** Clients report each failed reconnection while no server is up. */
function expectOutage(): void {}

test("moved from Redis by dump.rdb in mid-run, an application finishes its jobs", async () => {
  const server = await Server.create("redis-server");
  use({ close: () => server.remove() });
  const { connection } = server;
  const queue = use(new Queue<number, number>("moved", { connection }));
  const flows = use(new FlowProducer({ connection }));
  queue.on("error", expectOutage);
  flows.on("error", expectOutage);

  // One flow holds every job, so the parent's result needs them all.
  const { job: parent } = await flows.add({
    name: "sum",
    queueName: queue.name,
    children: Array.from({ length: JOBS }, (_, n) => ({
      name: "double",
      queueName: queue.name,
      data: n,
      opts: { priority: n % 3, delay: n % 10 === 0 ? 1000 : 0 },
    })),
  });

  let finishMove = (): void => {};
  const move = new Promise<void>((resolve) => {
    finishMove = resolve;
  });
  let started = 0;
  const worker = new Worker<number, number>(
    queue.name,
    async (job) => {
      if (++started > JOBS_ON_REDIS) {
        await move;
      }
      if (job.name === "double") {
        return 2 * job.data;
      }
      return Object.values(await job.getChildrenValues<number>()).reduce((a, b) => a + b);
    },
    // No lock can be renewed during the move, however long that takes.
    { connection, concurrency: CONCURRENCY, lockDuration: 3_600_000 },
  );
  use(worker).on("error", expectOutage);

  try {
    await waitUntil(() => started === JOBS_ON_REDIS + CONCURRENCY);
    await server.replaceWithMillrace();
    assert.deepEqual(await queue.getJobCounts("active", "completed"), {
      active: CONCURRENCY,
      completed: JOBS_ON_REDIS,
    });
  } finally {
    finishMove();
  }

  await waitUntil(async () => (await queue.getCompletedCount()) === JOBS + 1);
  assert.equal((await queue.getJob(String(parent.id)))?.returnvalue, JOBS * (JOBS - 1));
  assert.equal(started, JOBS + 1);
});
