// Loads a server with no-op jobs for the benchmarks, and prints one figure.
//
//   node load.js PORT batched|singly|add JOBS    jobs a second
//   node load.js PORT start JOBS                 median milliseconds until an idle worker has a job
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";

const BATCH = 1000;
const BATCHED_CONCURRENCY = 100;
const IDLE_MILLIS = 2;

const [port, mode, count] = process.argv.slice(2);
const jobs = Number(count);
const connection = { host: "127.0.0.1", port: Number(port) };
const task = { user: 7, action: "resize" };
const queue = new Queue("load", { connection });

async function startWorker(concurrency: number, onJob: () => void): Promise<Worker> {
  const worker = new Worker("load", async () => onJob(), {
    connection,
    concurrency,
    // As many as a native queue keeps by default.
    removeOnComplete: { count: 1000 },
  });
  await worker.waitUntilReady();
  return worker;
}

async function addAll(): Promise<void> {
  const batch = Array.from({ length: BATCH }, () => ({ name: "", data: task }));
  for (let added = 0; added < jobs; added += mode === "singly" ? 1 : BATCH) {
    await (mode === "singly" ? queue.add("", task) : queue.addBulk(batch));
  }
}

async function perSecond(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (jobs * 1000) / (performance.now() - start);
}

async function addAndWork(): Promise<number> {
  const worker = await startWorker(mode === "singly" ? 1 : BATCHED_CONCURRENCY, () => {});
  let completed = 0;
  const allCompleted = new Promise<void>((resolve) => {
    worker.on("completed", () => ++completed === jobs && resolve());
  });
  const rate = await perSecond(() => Promise.all([addAll(), allCompleted]));
  await worker.close();
  return rate;
}

async function medianStartMillis(): Promise<number> {
  let onStart: (now: number) => void = () => {};
  const worker = await startWorker(1, () => onStart(performance.now()));
  const millis: number[] = [];
  while (millis.length < jobs) {
    await sleep(IDLE_MILLIS);
    const started = new Promise<number>((resolve) => {
      onStart = resolve;
    });
    const before = performance.now();
    await queue.add("", task);
    millis.push((await started) - before);
  }
  await worker.close();
  return millis.sort((a, b) => a - b)[Math.floor(jobs / 2)] ?? Number.NaN;
}

await queue.waitUntilReady();
if (mode === "start") {
  console.log(await medianStartMillis());
} else {
  console.log(await (mode === "add" ? perSecond(addAll) : addAndWork()));
}
await queue.close();
