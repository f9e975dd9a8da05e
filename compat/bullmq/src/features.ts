import assert from "node:assert/strict";
import { test } from "node:test";
import {
  FlowProducer,
  type Processor,
  Queue,
  QueueEvents,
  Worker,
  type WorkerOptions,
} from "bullmq";
import { connection, use } from "./fixture.js";
import { waitUntil } from "./server.js";

const HOUR_MILLIS = 3_600_000;

function queueNamed(name: string): Queue {
  return use(new Queue(name, { connection }));
}

function work(
  queue: Queue,
  processor: Processor | null,
  options: Partial<WorkerOptions> = {},
): Worker {
  return use(new Worker(queue.name, processor, { connection, ...options }));
}

/** Starts a worker, and returns the names of its jobs as it runs them. */
function recordNames(queue: Queue, options: Partial<WorkerOptions> = {}): string[] {
  const names: string[] = [];
  work(queue, async (job) => names.push(job.name), options);
  return names;
}

function completed(queue: Queue, count: number): Promise<void> {
  return waitUntil(async () => (await queue.getCompletedCount()) >= count);
}

test("priorities: the lowest number goes first, and equals keep their order", async () => {
  const queue = queueNamed("priorities");
  await queue.addBulk([
    { name: "last", data: {}, opts: { priority: 2_000_000 } },
    { name: "second", data: {}, opts: { priority: 5 } },
    { name: "third", data: {}, opts: { priority: 5 } },
    { name: "first", data: {}, opts: { priority: 1 } },
  ]);
  const names = recordNames(queue);
  await completed(queue, 4);
  assert.deepEqual(names, ["first", "second", "third", "last"]);
});

test("delays: a job runs once it is due or promoted", async () => {
  const queue = queueNamed("delays");
  const names = recordNames(queue);
  const distant = await queue.add("distant", {}, { delay: HOUR_MILLIS });
  await queue.add("soon", {}, { delay: 200 });
  await completed(queue, 1);
  assert.equal(await distant.getState(), "delayed");
  await distant.promote();
  await completed(queue, 2);
  assert.deepEqual(names, ["soon", "distant"]);
});

test("retries: a job gets its attempts, then fails for good", async () => {
  const queue = queueNamed("retries");
  work(queue, async (job) => {
    if (job.attemptsMade < job.data.failures) {
      throw new Error(`attempt ${job.attemptsMade + 1}`);
    }
    return "done";
  });
  const options = { attempts: 3, backoff: { type: "exponential", delay: 20 } };
  await queue.add("flaky", { failures: 2 }, options);
  await queue.add("broken", { failures: 3 }, options);
  await completed(queue, 1);
  await waitUntil(async () => (await queue.getFailedCount()) === 1);
  const [flaky] = await queue.getCompleted();
  const [broken] = await queue.getFailed();
  assert.deepEqual([flaky?.name, flaky?.attemptsMade, flaky?.returnvalue], ["flaky", 3, "done"]);
  assert.deepEqual([broken?.name, broken?.failedReason], ["broken", "attempt 3"]);
});

test("flows: a parent waits for its children, and sees their results", async () => {
  const sums = queueNamed("sums");
  const squares = queueNamed("squares");
  work(sums, async (job) => {
    const values = Object.values(await job.getChildrenValues<number>());
    return values.reduce((sum, value) => sum + value);
  });
  const { job: parent } = await use(new FlowProducer({ connection })).add({
    name: "sum",
    queueName: sums.name,
    children: [1, 2, 3].map((n) => ({ name: "square", queueName: squares.name, data: { n } })),
  });
  assert.equal(await parent.getState(), "waiting-children");
  work(squares, async (job) => job.data.n ** 2);
  await completed(sums, 1);
  assert.equal((await sums.getCompleted())[0]?.returnvalue, 14);
});

test("schedulers: a repeated upsert keeps one schedule, which stops at its limit", async () => {
  const queue = queueNamed("schedulers");
  await queue.upsertJobScheduler("yearly", { pattern: "0 0 29 2 *", tz: "Europe/Oslo" });
  await queue.upsertJobScheduler("yearly", { pattern: "0 1 29 2 *", tz: "Europe/Oslo" });
  assert.deepEqual(
    (await queue.getJobSchedulers()).map((scheduler) => scheduler.pattern),
    ["0 1 29 2 *"],
  );
  assert.equal(await queue.getDelayedCount(), 1);
  assert.equal(await queue.removeJobScheduler("yearly"), true);

  await queue.upsertJobScheduler("tick", { every: 100, limit: 3 });
  const names = recordNames(queue);
  await completed(queue, 3);
  assert.deepEqual(names, ["tick", "tick", "tick"]);
  assert.equal(await queue.count(), 0);
});

test("rate limit: jobs past the limit wait until it is lifted", async () => {
  const queue = queueNamed("limited");
  await queue.addBulk(["a", "b", "c", "d"].map((name) => ({ name, data: {} })));
  const worker = work(queue, null, { limiter: { max: 2, duration: HOUR_MILLIS } });
  const take = async (): Promise<string | undefined> =>
    (await worker.getNextJob("token", { block: false }))?.name;
  assert.deepEqual([await take(), await take(), await take()], ["a", "b", undefined]);
  assert.ok((await queue.getRateLimitTtl()) > 0);
  await queue.removeRateLimitKey();
  const names = recordNames(queue, { limiter: { max: 1, duration: 100 } });
  await completed(queue, 2);
  assert.deepEqual(names, ["c", "d"]);
});

test("stalled recovery: a job whose lock lapses goes to another worker", async () => {
  const queue = queueNamed("stalled");
  await queue.add("abandoned", {});
  const abandoned = await work(queue, null, { lockDuration: 100 }).getNextJob("lapsing");
  assert.ok(abandoned);
  const names = recordNames(queue, { stalledInterval: 100 });
  await completed(queue, 1);
  assert.deepEqual(names, ["abandoned"]);
  assert.equal((await queue.getCompleted())[0]?.stalledCounter, 1);
  await assert.rejects(abandoned.moveToCompleted("late", "lapsing", false), /Missing lock/);
});

test("QueueEvents: a listener follows a job from start to end", async () => {
  const queue = queueNamed("events");
  const events = use(new QueueEvents(queue.name, { connection, lastEventId: "0" }));
  const seen: string[] = [];
  events.on("added", ({ name }) => seen.push(`added ${name}`));
  events.on("waiting", () => seen.push("waiting"));
  events.on("active", () => seen.push("active"));
  events.on("progress", ({ data }) => seen.push(`progress ${data}`));
  events.on("completed", ({ returnvalue }) => seen.push(`completed ${returnvalue}`));
  work(queue, async (job) => {
    await job.updateProgress(50);
    return job.data.text;
  });
  const job = await queue.add("echo", { text: "grüße/🌊" });
  assert.equal(await job.waitUntilFinished(events), "grüße/🌊");
  await waitUntil(() => seen.length >= 5);
  assert.deepEqual(seen, ["added echo", "waiting", "active", "progress 50", "completed grüße/🌊"]);
});
