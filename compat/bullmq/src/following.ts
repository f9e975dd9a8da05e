import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { test } from "node:test";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { use } from "./fixture.js";
import { HOST, Server, waitUntil } from "./server.js";

const JOBS_IN_EACH_PHASE = 300;

/** Clients report the connections that end with Redis. */
function expectOutage(): void {}

/** Stands for the name or service by which clients find their server. */
async function addressOf(target: () => number): Promise<{ host: string; port: number }> {
  const relay = createServer((client) => {
    const server = connect(target(), HOST);
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      from.setNoDelay().pipe(to);
      from.on("error", expectOutage).on("close", () => to.destroy());
    }
  });
  await once(relay.listen(0, HOST).unref(), "listening");
  return { host: HOST, port: (relay.address() as AddressInfo).port };
}

async function started(launcher?: string): Promise<[Server, Redis]> {
  const server = await Server.create(launcher, ["--repl-diskless-sync-delay", "0"]);
  use({ close: () => server.remove() });
  const operator = new Redis({ ...server.connection, retryStrategy: () => null });
  use({ close: async () => operator.disconnect() });
  return [server, operator.on("error", expectOutage)];
}

async function field(server: Redis, name: string): Promise<string | undefined> {
  return new RegExp(`^${name}:(.*)\r$`, "m").exec(await server.info("replication"))?.[1];
}

test("an application under load moves from Redis as the manual says, and loses no job", async (t) => {
  const [old, redis] = await started("redis-server");
  const [next, millrace] = await started();
  let current = old;
  const address = await addressOf(() => current.connection.port);
  const connection = { ...address, retryStrategy: () => 20 };
  const queue = use(new Queue<number>("live", { connection })).on("error", expectOutage);
  const worked: number[] = [];
  const work = async (job: { data: number }): Promise<number> => worked.push(job.data);
  use(new Worker<number>(queue.name, work, { connection, concurrency: 8 })).on(
    "error",
    expectOutage,
  );

  let added = 0;
  let producing = true;
  let longestAddMillis = 0;
  const producer = (async (): Promise<void> => {
    for (; producing; added++) {
      const begun = performance.now();
      await queue.add("count", added, { delay: added % 10 === 0 ? 100 : 0 });
      longestAddMillis = Math.max(longestAddMillis, performance.now() - begun);
    }
  })();
  const runForAWhile = (): Promise<void> => {
    const goal = added + JOBS_IN_EACH_PHASE;
    return waitUntil(() => added >= goal);
  };

  await runForAWhile();
  await millrace.replicaof(HOST, old.connection.port);
  await waitUntil(async () => (await field(millrace, "master_link_status")) === "up");
  await runForAWhile();

  await redis.client("PAUSE", 600_000, "WRITE");
  const offset = await field(redis, "master_repl_offset");
  await waitUntil(async () => (await field(millrace, "slave_repl_offset")) === offset);
  await millrace.replicaof("NO", "ONE");
  current = next;
  await old.kill();

  await runForAWhile();
  producing = false;
  await producer;
  await waitUntil(async () => (await queue.getCompletedCount()) === added);
  assert.deepEqual(
    worked.toSorted((a, b) => a - b),
    Array.from({ length: added }, (_, n) => n),
  );
  t.diagnostic(`${added} jobs; the longest add took ${Math.round(longestAddMillis)} ms`);
});
