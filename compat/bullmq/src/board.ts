import assert from "node:assert/strict";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { ExpressAdapter } from "@bull-board/express";
import { Queue } from "bullmq";
import express from "express";
import { connection, use } from "./fixture.js";
import { HOST } from "./server.js";

interface Overview {
  queues: { name: string; counts: Record<string, number>; jobs: { data: unknown }[] }[];
}

/** Serves a board for the queue, and returns its address. */
async function serveBoard(queue: Queue): Promise<string> {
  const serverAdapter = new ExpressAdapter();
  createBullBoard({ queues: [new BullMQAdapter(queue)], serverAdapter });
  const web = express().use(serverAdapter.getRouter()).listen(0, HOST);
  use({ close: () => once(web.close(), "close") });
  await once(web, "listening");
  return `http://${HOST}:${(web.address() as AddressInfo).port}`;
}

async function request(url: string, method: string = "GET"): Promise<Response> {
  const response = await fetch(url, { method });
  assert.ok(response.ok, `${method} ${url} gave ${response.status}`);
  return response;
}

test("Bull Board shows the queues and the server, and promotes a job", async () => {
  const queue = use(new Queue("board", { connection }));
  await queue.add("now", { to: "now@example.com" });
  const later = await queue.add("later", {}, { delay: 3_600_000 });
  const board = await serveBoard(queue);

  assert.match(await (await request(board)).text(), /<title>Bull Dashboard/);
  const listing = await request(`${board}/api/queues?activeQueue=board&status=waiting`);
  const [shown] = ((await listing.json()) as Overview).queues;
  assert.deepEqual([shown?.name, shown?.counts.waiting, shown?.counts.delayed], ["board", 1, 1]);
  assert.deepEqual(
    shown?.jobs.map((job) => job.data),
    [{ to: "now@example.com" }],
  );

  const stats = await request(`${board}/api/redis/stats`);
  const { version, memory } = (await stats.json()) as {
    version: string;
    memory: Record<"total" | "used", number>;
  };
  assert.equal(version, "8.8.0");
  assert.ok(memory.used > 0 && memory.total > 0, JSON.stringify(memory));

  await request(`${board}/api/queues/board/${later.id}/promote`, "PUT");
  assert.equal(await later.getState(), "waiting");
});
