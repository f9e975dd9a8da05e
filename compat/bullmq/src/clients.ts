import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Redis, type RedisOptions, type Result } from "ioredis";
import { createClient, WatchError } from "redis";
import { connection, use } from "./fixture.js";
import { waitUntil } from "./server.js";

declare module "ioredis" {
  interface RedisCommander<Context> {
    spend(key: string, amount: number): Result<number, Context>;
  }
}

function ioredis(options: Pick<RedisOptions, "enableAutoPipelining"> = {}): Redis {
  const client = new Redis({ ...connection, ...options });
  use({ close: () => client.quit() });
  return client;
}

test("ioredis: automatic pipelines, a scan stream and a script in a transaction", async () => {
  const client = ioredis({ enableAutoPipelining: true });
  const keys = Array.from({ length: 300 }, (_, i) => `io:key:${i}`);
  await Promise.all(keys.map((key) => client.set(key, 10)));
  const pages: string[][] = await client.scanStream({ match: "io:key:*" }).toArray();
  assert.deepEqual(new Set(pages.flat()), new Set(keys));

  const lua = "return redis.call('decrby', KEYS[1], ARGV[1])";
  client.defineCommand("spend", { numberOfKeys: 1, lua });
  assert.deepEqual(await client.multi().spend("io:key:0", 3).get("io:key:0").exec(), [
    [null, 7],
    [null, "7"],
  ]);
});

test("ioredis: a subscriber comes back after its connection is killed", async () => {
  const [subscriber, other] = [ioredis(), ioredis()];
  const id = await subscriber.client("ID");
  await subscriber.psubscribe("io.*");
  const heard = once(subscriber, "pmessageBuffer");
  await other.client("KILL", "ID", id);
  const bytes = Buffer.from([0, 13, 10, 255]);
  await waitUntil(async () => (await other.publish("io.news", bytes)) === 1);
  assert.deepEqual((await heard)[2], bytes);
});

for (const RESP of [2, 3] as const) {
  const nodeRedis = async () => use(await createClient({ socket: connection, RESP }).connect());

  test(`node-redis in RESP${RESP}: a watched key aborts a transaction`, async () => {
    const [client, other] = [await nodeRedis(), await nodeRedis()];
    const key = `node:scores:${RESP}`;
    const update = () => client.multi().zIncrBy(key, 0.5, "ann").zRangeWithScores(key, 0, -1);
    await client.watch(key);
    await other.zAdd(key, { value: "ann", score: 1 });
    await assert.rejects(update().exec(), WatchError);
    assert.deepEqual(await update().exec(), [1.5, [{ value: "ann", score: 1.5 }]]);
  });

  test(`node-redis in RESP${RESP}: a blocked consumer passes an entry on to a channel`, async () => {
    const [consumer, producer, listener] = [
      await nodeRedis(),
      await nodeRedis(),
      await nodeRedis(),
    ];
    const key = `node:orders:${RESP}`;
    const heard: string[] = [];
    await listener.subscribe(key, (message) => heard.push(message));
    await producer.xGroupCreate(key, "packers", "$", { MKSTREAM: true });
    const reading = consumer.xReadGroup("packers", "one", { key, id: ">" }, { BLOCK: 0 });
    const id = await producer.xAdd(key, "*", { item: "tea" });
    await consumer.publish(key, JSON.stringify(await reading));
    await waitUntil(() => heard.length > 0);
    assert.deepEqual(JSON.parse(heard.join()), [
      { name: key, messages: [{ id, message: { item: "tea" } }] },
    ]);
    assert.equal(await consumer.xAck(key, "packers", id), 1);
  });
}

test("node-redis: its cache serves a key until another client writes it", async () => {
  const other = ioredis();
  const client = createClient({ socket: connection, RESP: 3, clientSideCache: {} });
  use(await client.connect());
  await other.set("node:cached", "old");
  assert.equal(await client.get("node:cached"), "old");
  assert.equal(await client.get("node:cached"), "old");
  assert.equal(client.clientSideCache?.stats().hitCount, 1);
  await other.set("node:cached", "new");
  await waitUntil(async () => (await client.get("node:cached")) === "new");
});
