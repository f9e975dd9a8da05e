// For compat/cluster. Uses ioredis and BullMQ under each hash tag, and prints how each round went,
// until its input ends: failover.js HOST PORT TAG...
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Cluster } from "ioredis";
import { waitUntil } from "./server.js";

const PAUSE_MILLIS = 100;
const [host = "", port = "", ...tags] = process.argv.slice(2);

/** Connects through this many nodes. Their ports count up from the given one. */
function connect(nodes: number): Cluster {
  const addresses = Array.from({ length: nodes }, (_, n) => ({ host, port: Number(port) + n }));
  const cluster = new Cluster(addresses, { redisOptions: { maxRetriesPerRequest: null } });
  return cluster.on("error", (error) => console.error(String(error)));
}

/** Returns a step that counts, and finds no acknowledged count undone. */
function counter(cluster: Cluster, tag: string): () => Promise<void> {
  const key = `{${tag}}ioredis`;
  let acknowledged = 0;
  return async () => {
    const replies = await cluster.multi().incr(key).get(key).exec();
    const [counted, read] = (replies ?? []).map(([error, reply]) => {
      if (error) {
        throw error;
      }
      return Number(reply);
    });
    if (counted === undefined || counted <= acknowledged || read !== counted) {
      console.log(`ioredis wrong ${counted} and ${read} after ${acknowledged}`);
    }
    acknowledged = counted ?? acknowledged;
  };
}

/** Returns a step that adds a job, and waits until every acknowledged job has completed. */
function jobs(connection: Cluster, tag: string): () => Promise<void> {
  // Short locks let a job whose reply was lost run again within the check.
  const options = { connection, prefix: `{${tag}}`, lockDuration: 4000, stalledInterval: 2000 };
  const queue = new Queue("mail", options);
  const worker = new Worker("mail", async () => "sent", { ...options, maxStalledCount: 10 });
  queue.on("error", (error) => console.error(String(error)));
  worker.on("error", (error) => console.error(String(error)));
  let acknowledged = 0;
  return async () => {
    await queue.add("welcome", {}, { jobId: `job-${acknowledged}` });
    acknowledged++;
    await waitUntil(async () => (await queue.getCompletedCount()) >= acknowledged);
  };
}

async function run(name: string, steps: (() => Promise<void>)[]): Promise<never> {
  for (;;) {
    try {
      for (const step of steps) {
        await step();
      }
      console.log(`${name} ok`);
    } catch (error) {
      console.log(`${name} error ${error}`);
    }
    await sleep(PAUSE_MILLIS);
  }
}

process.stdin.on("end", () => process.exit(0)).resume();
const forCounters = connect(1);
// A worker that reconnects tries only the nodes that it was given, and the first of them is killed.
const forJobs = connect(3);
await Promise.all([
  run(
    "ioredis",
    tags.map((tag) => counter(forCounters, tag)),
  ),
  run(
    "bullmq",
    tags.map((tag) => jobs(forJobs, tag)),
  ),
]);
