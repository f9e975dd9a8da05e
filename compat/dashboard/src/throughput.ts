// Finds what open pages cost the server's other clients. The pages' requests are recorded and then
// replayed without the browser, which would otherwise compete with the load for the processors.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, type Fixture } from "./fixture.js";

/** Every part of a view refreshes at least once in this time. */
const RECORDED_MILLIS = 6000;
/** Shorter, so that the cost stands out from the noise. */
const WINDOW_MILLIS = 2000;
const WARM_UP_PAIRS = 5;
const PAIRS = 15;
const LOAD = ["-t", "get", "-P", "16", "-r", "1000000", "-l", "-n", "1000000000"];

interface Recorded {
  url: string;
  afterMillis: number;
}

/** Windows with and without the pages take turns, so that a noisy minute falls on both. */
export async function costOfOpenPages(fixture: Fixture, views: string[]): Promise<string> {
  const requests = (await Promise.all(views.map((view) => record(fixture, view)))).flat();
  const load = spawn("redis-benchmark", ["-p", `${fixture.port}`, ...LOAD], { stdio: "ignore" });
  await once(load, "spawn");
  const percents: number[] = [];
  try {
    for (let pair = -WARM_UP_PAIRS; pair < PAIRS; pair++) {
      const watched = await rate(fixture, requests);
      const alone = await rate(fixture, []);
      if (pair >= 0) {
        percents.push(100 * (1 - watched / alone));
      }
    }
  } finally {
    load.kill();
  }
  const mean = average(percents);
  const error = Math.sqrt(average(percents.map((each) => (each - mean) ** 2)) / (PAIRS - 1));
  const pages = (views.length * RECORDED_MILLIS) / WINDOW_MILLIS;
  return `The requests of ${pages} pages cost ${mean.toFixed(1)}% ± ${error.toFixed(1)} (standard error)`;
}

async function record(fixture: Fixture, view: string): Promise<Recorded[]> {
  const page = await fixture.open(view);
  await sleep(WINDOW_MILLIS);
  const requests: Recorded[] = [];
  const started = performance.now();
  page.on("request", (request) => {
    requests.push({ url: request.url(), afterMillis: performance.now() - started });
  });
  await sleep(RECORDED_MILLIS);
  await page.close();
  if (requests.length === 0) {
    throw new Error(`${view} did not refresh`);
  }
  return requests;
}

/** The load's commands for each millisecond of one window, in which these requests are made. */
async function rate(fixture: Fixture, requests: Recorded[]): Promise<number> {
  const calls = async () =>
    Number(/cmdstat_get:calls=(\d+)/.exec(await fixture.redis.info("commandstats"))?.[1] ?? 0);
  const before = await calls();
  const started = performance.now();
  await Promise.all([
    sleep(WINDOW_MILLIS),
    ...requests.map(({ url, afterMillis }) =>
      sleep((afterMillis * WINDOW_MILLIS) / RECORDED_MILLIS).then(() => ask(url)),
    ),
  ]);
  return ((await calls()) - before) / (performance.now() - started);
}

function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
