// Works the jobs of one queue with ioredis, one at a time, until SIGINT or SIGTERM.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";

const QUEUE = "word-counts";
const LEASE_MS = 30_000;
const HOLDER = `${hostname()}:${process.pid}:${randomUUID().slice(0, 8)}`;

// Each command below is safe to resend, so the client may retry until the server is back.
const redis = new Redis(process.env.REDIS_URL ?? "redis://localhost:6379", {
  maxRetriesPerRequest: null,
});
redis.on("error", (error) => console.error(String(error)));

/** Returns the job's result, or throws to fail the attempt. It should end once `signal` aborts. */
async function handle(payload, headers, signal) {
  await sleep(payload.pauseSeconds * 1000, undefined, { signal });
  if (!payload.text) {
    throw new Error("the text is empty");
  }
  return { tenant: headers.get("tenant"), words: payload.text.match(/\S+/g)?.length ?? 0 };
}

function asMap(flat = []) {
  return new Map(flat.flatMap((name, i) => (i % 2 === 0 ? [[name, flat[i + 1]]] : [])));
}

async function work(id, token, payload, headers) {
  const lost = new AbortController();
  // A renewal is also how a worker learns that its job was cancelled or has timed out.
  const renewals = setInterval(async () => {
    const [verdict] = await redis.call("JOB.RENEW", QUEUE, LEASE_MS, id, token);
    if (verdict !== "OK") {
      lost.abort();
    }
  }, 1000);
  let ending;
  try {
    const result = await handle(JSON.parse(payload), headers, lost.signal);
    ending = ["DONE", id, token, JSON.stringify(result)];
  } catch (error) {
    ending = ["FAIL", id, token, error.message, "TRACE", error.stack];
  }
  // A job that is lost is acknowledged all the same, which lets the next one of its group start.
  const [verdict] = await redis.call("JOB.ACK", QUEUE, ...ending);
  clearInterval(renewals);
  console.log(verdict === "OK" ? ending[0] : verdict, id);
}

let closing = false;
for (const name of ["SIGINT", "SIGTERM"]) {
  process.once(name, () => {
    closing = true;
  });
}
// If a take's reply is lost, the same serial gets the same job again.
for (let serial = 1; !closing; serial++) {
  const options = ["LEASE", LEASE_MS, "BLOCK", 1000, "HOLDER", HOLDER, "SERIAL", serial, "DETAILS"];
  for (const [id, token, , payload, , details] of await redis.call("JOB.TAKE", QUEUE, ...options)) {
    await work(id, token, payload, asMap(asMap(details).get("headers")));
  }
}
redis.disconnect();
