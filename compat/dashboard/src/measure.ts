// Prints how quickly each view answers with a million jobs and a million keys, and how much of the
// server's throughput open pages cost. It needs redis-benchmark on the PATH.
import { setTimeout as sleep } from "node:timers/promises";
import { ask, start } from "./fixture.js";
import { costOfOpenPages } from "./throughput.js";

const BATCH = 1000;
const TRIES = 21;
const REQUESTS = [
  "",
  "api/overview",
  "api/queues",
  "api/queue?queue=big",
  "api/jobs?queue=big&state=waiting&from=waiting:600000",
  "api/jobs?queue=big&state=waiting&text=absent",
  "api/job?queue=big&id=@500000",
  "api/timeline",
  "api/keys",
  "api/keys?match=absent*",
  "api/key?key=key:000000000005",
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
    await redis.call("MSET", ...each((i) => [`key:${String(i).padStart(12, "0")}`, i], batch));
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
    await ask(fixture.url + path);
    millis.push(Math.round(performance.now() - started));
  }
  return millis.sort((first, second) => first - second);
}

try {
  await fill();
  for (const path of REQUESTS) {
    const millis = await millisToAnswer(path);
    console.log(`/${path}: median ${millis[TRIES >> 1]} ms, slowest ${millis.at(-1)} ms`);
  }
  // The compiler and the snapshot that the filling set off must end first.
  await sleep(10_000);
  const views = ["overview", "queues", "queue?queue=big", "timeline"];
  console.log(await costOfOpenPages(fixture, views));
} finally {
  await fixture.close();
}
