// Fills a queue far past the server's memory while no worker runs, and then drains it.
//
// BACKLOG_MB makes it a full-size run, on a 256 MB heap with default settings. BACKLOG_JOB_BYTES
// sets the size of a payload.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { type TestContext, test } from "node:test";
import { Queue, Worker, type WorkerOptions } from "bullmq";
import { Redis } from "ioredis";
import { Server } from "./server.js";

const FULL_SIZE = process.env.BACKLOG_MB !== undefined;
const PAYLOAD_BYTES = Number(process.env.BACKLOG_JOB_BYTES ?? 2048);
const JOBS = Math.ceil((Number(process.env.BACKLOG_MB ?? 6) * 2 ** 20) / PAYLOAD_BYTES);
const BATCH = 500;
const FIGURES = /^(?:used_memory|spilled_data|used_disk)_human:.*/gm;

/** Random text that depends on the number alone, so that a worker can check it. */
function payload(number: number): string {
  const hash = createHash("shake256", { outputLength: PAYLOAD_BYTES });
  return hash.update(String(number)).digest("base64").slice(0, PAYLOAD_BYTES);
}

async function fill(queue: Queue): Promise<void> {
  for (let first = 1; first <= JOBS; first += BATCH) {
    const length = Math.min(BATCH, JOBS + 1 - first);
    await queue.addBulk(
      Array.from({ length }, (_, index) => ({ name: "job", data: payload(first + index) })),
    );
  }
}

/** Fails at the first refusal, and at the first job that is wrong or out of order. */
async function drain(queue: Queue, options: WorkerOptions): Promise<void> {
  let taken = 0;
  let completed = 0;
  const worker = new Worker(
    queue.name,
    async (job) => {
      assert.equal(Number(job.id), ++taken);
      assert.equal(job.data, payload(taken));
    },
    { concurrency: 100, ...options },
  );
  try {
    await new Promise<void>((resolve, reject) => {
      worker.on("completed", () => ++completed === JOBS && resolve());
      worker.on("failed", (_, error) => reject(error));
      worker.on("error", reject);
    });
  } finally {
    await worker.close(true);
  }
}

async function fillAndDrain(context: TestContext, keepsCompleted: boolean): Promise<void> {
  const server = await (FULL_SIZE
    ? Server.create(undefined, [], { JAVA_OPTS: "-Xmx256m" })
    : Server.create(undefined, ["--maxmemory", "2mb"]));
  const connection = server.connection;
  const queue = new Queue("backlog", { connection }).on("error", () => {});
  const admin = new Redis(connection).on("error", () => {});
  const phase = async (name: string, work: () => Promise<void>) => {
    const start = performance.now();
    try {
      await work();
    } finally {
      const seconds = ((performance.now() - start) / 1000).toFixed(1);
      const figures = (await admin.info()).match(FIGURES)?.join(" ");
      context.diagnostic(`${name} ${JOBS} jobs, ${seconds} s: ${figures}`);
    }
  };
  try {
    await phase("fill", () => fill(queue));
    await phase("restart with", async () => {
      await server.kill();
      await server.start();
    });
    const retention = keepsCompleted ? {} : { removeOnComplete: { count: 0 } };
    await phase("drain", () => drain(queue, { connection, ...retention }));
    assert.deepEqual(await queue.getJobCounts("waiting", "active", "failed", "completed"), {
      waiting: 0,
      active: 0,
      failed: 0,
      completed: keepsCompleted ? JOBS : 0,
    });
    await queue.add("welcome again", {});
  } finally {
    admin.disconnect();
    await queue.close();
    await server.remove();
  }
}

test("a backlog larger than memory drains, with every completed job kept", (context) =>
  fillAndDrain(context, true));

test("a backlog larger than memory drains, with removeOnComplete", (context) =>
  fillAndDrain(context, false));
