import assert from "node:assert/strict";
import { test } from "node:test";
import { Queue, Worker } from "bullmq";
import { Cluster } from "ioredis";
import { Server, waitUntil } from "./server.js";

test("a job runs through ioredis's cluster client on a cluster of one node", async () => {
  const server = await Server.create(undefined, ["--cluster-enabled", "yes"]);
  const connection = new Cluster([server.connection], {
    redisOptions: { maxRetriesPerRequest: null },
  });
  const queue = new Queue("{mail}", { connection });
  const worker = new Worker("{mail}", async () => "sent", { connection });
  try {
    await queue.add("welcome", {});
    await waitUntil(async () => (await queue.getCompletedCount()) === 1);
    await assert.rejects(connection.mget("a", "b"), /CROSSSLOT/);
  } finally {
    await worker.close();
    await queue.close();
    connection.disconnect();
    await server.remove();
  }
});
