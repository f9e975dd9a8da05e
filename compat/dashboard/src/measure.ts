// Prints how quickly each view answers with a million jobs and a million keys, and how much of a
// core the server spends on a page that stays open. It reads /proc, and so needs Linux.
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { start } from "./fixture.js";

const BATCH = 1000;
const TRIES = 21;
const WATCHED_SECONDS = 20;
const REQUESTS = [
  "api/overview",
  "api/queues",
  "api/queue?queue=big",
  "api/jobs?queue=big&state=waiting&from=600000",
  "api/jobs?queue=big&state=waiting&text=absent",
  "api/job?queue=big&id=@500000",
  "api/timeline",
  "api/keys",
  "api/keys?match=absent*",
  "api/key?key=key:5",
  "api/channels",
  "metrics",
];

const fixture = await start();
const { redis } = fixture;

async function fill(): Promise<void> {
  const each = (make: (index: number) => (string | number)[], batch: number) =>
    Array.from({ length: BATCH }, (_, i) => make(batch * BATCH + i)).flat();
  for (let batch = 0; batch < BATCH; batch++) {
    const options = batch < 700 ? ["PRIORITY", batch % 10] : ["DELAY", 3_600_000 + batch];
    const job = (i: number) => ["JOB", `{"order":${i},"note":"${"x".repeat(70)}"}`, ...options];
    await redis.call("JOB.MADD", "big", ...each(job, batch));
    await redis.call("MSET", ...each((i) => [`key:${i}`, i], batch));
  }
  for (let queue = 0; queue < 100; queue++) {
    await redis.call(
      "JOB.MADD",
      `small:${queue}`,
      "JOB",
      "now",
      "JOB",
      "later",
      "DELAY",
      3_600_000,
    );
  }
}

async function millisToAnswer(path: string): Promise<number[]> {
  const millis = [];
  for (let i = 0; i < TRIES; i++) {
    const started = performance.now();
    const response = await fetch(fixture.url + path, { headers: { "X-Millrace-Dashboard": "1" } });
    const body = await response.text();
    if (!response.ok) {
      throw new Error(`${path}: ${body}`);
    }
    millis.push(Math.round(performance.now() - started));
  }
  return millis.sort((first, second) => first - second);
}

/** In hundredths of a second: the whole process's, and that of the dashboard's own threads. */
async function ticks(): Promise<[number, number]> {
  const read = async (path: string) => {
    const stat = await readFile(`/proc/${fixture.pid}/${path}`, "utf8").catch(() => "");
    const fields = stat.slice(stat.lastIndexOf(")")).split(" ");
    return { stat, ticks: Number(fields[12]) + Number(fields[13]) };
  };
  const ids = await readdir(`/proc/${fixture.pid}/task`);
  const threads = await Promise.all(ids.map((id) => read(`task/${id}/stat`)));
  const own = threads.filter(({ stat }) => stat.includes("millrace-dash"));
  return [(await read("stat")).ticks, own.reduce((sum, thread) => sum + thread.ticks, 0)];
}

async function cpuUse(): Promise<string> {
  const [allBefore, ownBefore] = await ticks();
  await sleep(WATCHED_SECONDS * 1000);
  const [all, own] = await ticks();
  const percent = (used: number) => `${(used / WATCHED_SECONDS).toFixed(1)}%`;
  return `${percent(all - allBefore)} of a core, ${percent(own - ownBefore)} in the dashboard's threads`;
}

try {
  await fill();
  for (const path of REQUESTS) {
    const millis = await millisToAnswer(path);
    console.log(`${path}: median ${millis[TRIES >> 1]} ms, slowest ${millis.at(-1)} ms`);
  }
  // The compiler and the snapshot that the filling set off must end first.
  await sleep(10_000);
  console.log(`no page: ${await cpuUse()}`);
  // The first page also pays for compiling, so it is measured again at the end.
  for (const view of ["overview", "queues", "queue?queue=big", "timeline", "overview"]) {
    const page = await fixture.open(view);
    console.log(`${view}: ${await cpuUse()}`);
    await page.close();
  }
} finally {
  await fixture.close();
}
