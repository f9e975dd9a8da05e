// The dashboard of a broker that is full, frozen or migrating, and of a user who lacks rights.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { Queue } from "bullmq";
import type { Page } from "playwright-core";
import { type Fixture, start } from "./fixture.js";
import { startPrimary } from "./primary.js";
import { link, press, see, seeNo } from "./steps.js";

let fixture: Fixture;
let pages: Page[] = [];

before(async () => {
  fixture = await start();
});
afterEach(async () => {
  await Promise.all(pages.map((page) => page.context().close()));
  pages = [];
  await fixture.redis.flushall();
  assert.deepEqual(fixture.errors.splice(0), []);
});
after(() => fixture.close());

async function open(view: string): Promise<Page> {
  const page = await fixture.open(view);
  pages.push(page);
  return page;
}

async function anotherTab(beside: Page, view: string): Promise<Page> {
  const tab = await beside.context().newPage();
  await tab.goto(`${fixture.url}#/${view}`);
  return tab;
}

const go = (page: Page, view: string) => page.goto(`${fixture.url}#/${view}`);
const user = (page: Page, name: string) =>
  page.getByText(`User ${name}`, { exact: true }).waitFor();
const subscribers = async (channel: string) => (await fixture.redis.pubsub("NUMSUB", channel))[1];

async function signIn(page: Page, name: string, password: string): Promise<void> {
  await page.getByLabel("User name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

test("the verdict names full memory, a full disk and evictions", async () => {
  const { redis } = fixture;
  const page = await open("overview");
  await see(page, "The broker is healthy");
  await redis.config("SET", "maxmemory", "1mb");
  await assert.rejects(async () => {
    for (let i = 0; ; i++) {
      await redis.sadd("seen", `${i}`.padEnd(100_000));
    }
  }, /OOM/);
  await see(page, "Memory is full: producers are refused");
  await see(page, /The data takes .* past maxmemory/);
  await see(page, "of 1 MB");
  await link(page, "Queues").click();
  await see(page, "refusing producers: memory is full");
  await page.getByText("Add a job", { exact: true }).click();
  await page.getByLabel("Queue", { exact: true }).fill("mail");
  page.once("dialog", (dialog) => dialog.accept());
  await press(page, "Add job");
  await page.getByText("Nothing was done. The broker is short of memory.").waitFor();
  await link(page, "See why").click();
  // Only the overview says this. It must have a figure from before the evictions, to see them rise.
  await see(page, /The data takes .* past maxmemory/);
  await redis.config("SET", "maxmemory-policy", "allkeys-random");
  await see(page, "Keys are being evicted");

  await redis.config("SET", "maxmemory-policy", "noeviction");
  for (let i = 0; i < 30; i++) {
    await redis.call("JOB.ADD", "backlog", "x".repeat(100_000));
  }
  await see(page, /^[\d.]+ MB, in block files of/);
  await redis.config("SET", "maxmemory", "0", "maxdisk", "1");
  await see(page, "The disk is full: producers are refused");
  const queue = await open("queue?queue=backlog");
  await queue.getByText("Add a job", { exact: true }).click();
  await press(queue, "Add job");
  await queue.getByText("Nothing was done. The disk is full.").waitFor();
  await redis.config("SET", "maxdisk", "0");
  await press(queue, "Add job");
  await queue.getByText("Added the job").waitFor();
  await seeNo(page, "The disk is full");
});

test("views mark their figures as old while the broker is frozen, and recover", async () => {
  await fixture.redis.call("JOB.ADD", "mail", "hello", "ID", "first", "DELAY", 3_600_000);
  const views = {
    overview: "The broker is healthy",
    "queue?queue=mail&text=hello": "first",
    queues: "mail",
    "job?queue=mail&id=first": "hello",
    timeline: "1 delayed",
    "keys?match=m*": "mail",
    "key?key=mail": "Open the queue",
    "pubsub?tail=news": "Listening.",
  };
  for (const [view, text] of Object.entries(views)) {
    await see(await open(view), text);
  }
  process.kill(fixture.pid, "SIGSTOP");
  try {
    for (const page of pages) {
      await see(page, /The broker does not answer. What is shown is old, from/);
      assert.equal(await page.getByText("The broker is healthy").isVisible(), false);
    }
  } finally {
    process.kill(fixture.pid, "SIGCONT");
  }
  await Promise.all(pages.map((page) => seeNo(page, "does not answer")));
});

test("a tail, and a search that is made meanwhile, outlast a restart", async () => {
  await fixture.redis.set("greeting", "hello");
  const tail = await open("pubsub?tail=news");
  const search = await open("keys");
  await see(tail, "Listening.");
  await see(search, "greeting");
  await fixture.restart(async () => {
    await search.getByLabel("Pattern").fill("gr*");
    await search.keyboard.press("Enter");
    await seeNo(search, "greeting");
    await see(search, "The broker does not answer");
  });
  await see(search, "greeting");
  await seeNo(search, "does not answer");
  await see(tail, "may have missed messages");
  await fixture.redis.publish("news", "back again");
  await see(tail, "back again");

  await fixture.redis.multi().set("grain", "rye").expire("greeting", 7200).exec();
  await see(search, "grain");
  await see(search, "2 h");
});

test("a user is named, is told what is kept from them, and keeps the place", async () => {
  const { redis } = fixture;
  await redis.acl("SETUSER", "ann", "on", ">sésame", "+@all", "-pttl", "~ann:*");
  await redis.set("bob:token", "secret");
  const page = await open("keys?match=*:token");
  await user(page, "default");
  await press(page, "Sign in");
  await signIn(page, "ann", "wrong");
  await see(page, "The user name or password is wrong");
  await signIn(page, "ann", "sésame");
  await user(page, "ann");
  await see(page, "Nothing is here that this user may see.");
  assert.equal(await page.getByLabel("Pattern").inputValue(), "*:token");

  await redis.set("ann:token", "mine", "EX", 3600);
  await press(page, "Find");
  await link(page, "ann:token").click();
  await see(page, "mine");
  await see(page, "not permitted");
  await see(page, "may not read every key and queue, nor run PTTL");
  await page.reload();
  await user(page, "ann");
  const tab = await anotherTab(page, "key?key=bob:token");
  await see(tab, "No permissions to access a key.");

  await press(page, "Sign out");
  await user(page, "default");
  await see(page, "mine");
  await see(tab, "secret");
});

test("many tails leave room for another tab, and end when their user is turned off", async () => {
  const { redis } = fixture;
  await redis.acl("SETUSER", "tom", "on", ">p", "+@all", "~*", "&*");
  const page = await open("keys");
  await press(page, "Sign in");
  await signIn(page, "tom", "p");
  await user(page, "tom");
  // A browser opens six connections to a host.
  const tails = [];
  for (let i = 0; i < 6; i++) {
    const tab = await anotherTab(page, "pubsub");
    await user(tab, "tom");
    await go(tab, "pubsub?tail=scores&tailKind=channel");
    await see(tab, "Listening.");
    tails.push(tab);
  }
  await link(page, "Overview").click();
  await see(page, "The broker is healthy");
  assert.equal(await subscribers("scores"), 6);

  await redis.acl("SETUSER", "tom", "off");
  await Promise.all(tails.map((tab) => see(tab, "or the user is turned off")));
  while ((await subscribers("scores")) !== 0) {}
});

test("what is cut says so, and can be read on", async () => {
  const { redis } = fixture;
  // Both cuts, after 1 KB and after 64 KB, fall inside a character.
  const long = `${"€".repeat(22_000)}the end`;
  const fields = Array.from({ length: 60 }, (_, i) => [`f${i}`, i === 55 ? long : "v"]).flat();
  await redis.set("string", long);
  await redis.rpush("list", "short", long);
  await redis.hset("hash", "short", "v", "long", long);
  await redis.zadd("zset", 1, "short", 2, long);
  await redis.sadd("set", "short", `${"€".repeat(400)}the end`);
  await redis.xadd("stream", "1-1", ...fields);
  await redis.set("k".repeat(2000), "v");

  const page = await open("keys");
  await see(page, "name too long to open");
  const readOn = async () => {
    await see(page, /^€{341}… \(\d+ bytes\)/);
    await link(page, "Read on").click();
  };
  const readToTheEnd = async () => {
    await see(page, "Bytes 1 to 65,535 of 66,007.");
    await link(page, "Next page →").click();
    await see(page, /^€{155}the end$/);
  };
  await go(page, "key?key=string");
  await readToTheEnd();
  for (const key of ["list", "hash", "zset"]) {
    await go(page, `key?key=${key}`);
    await readOn();
    await readToTheEnd();
  }
  await go(page, "key?key=set");
  await readOn();
  await see(page, /^€{400}the end$/);
  await go(page, "key?key=stream");
  await see(page, "and 10 more");
  await link(page, "Open the entry").click();
  await see(page, "Entry 1-1");
  await link(page, "Next page →").click();
  await readOn();
  await readToTheEnd();

  await redis.set("json", '{"a":  1}');
  await go(page, "key?key=json");
  await see(page, /^{\s+"a": 1\s+}$/);
  await page.getByLabel("Raw").check();
  await see(page, /^{"a": +1}$/);

  await go(page, "pubsub?tail=long");
  await see(page, "Listening.");
  await redis.publish("long", `${"€".repeat(2000)}the end`);
  await press(page, "Read on");
  await see(page, /^€{2000}the end$/);
  await redis.publish("long", `${"€".repeat(2000)}another end`);
  await page.getByRole("button", { name: "Read on" }).nth(1).waitFor();
  await page.getByRole("button", { name: "Read on" }).first().click();
  await see(page, /^€{2000}another end$/);
  await press(page, "Stop");
  await see(page, "The tail has ended.");
});

test("the overview leaves out its own commands, and says that it does not count BullMQ's", async () => {
  const { redis, port } = fixture;
  const invoices = new Queue("invoices", { connection: { host: "127.0.0.1", port } });
  await invoices.add("send", {});
  await invoices.close();
  await redis.config("SET", "slowlog-log-slower-than", "0");
  const page = await open("overview");
  await see(page, "BullMQ's jobs are not counted here.");
  await page.reload();
  await see(page, "config SET slowlog-log-slower-than 0");
  assert.equal(await page.getByRole("cell", { name: "dashboard", exact: true }).count(), 0);
});

test("a migration shows its lag, and a link that is down", async () => {
  const primary = await startPrimary(4711);
  const page = await open("overview");
  try {
    await fixture.redis.replicaof("127.0.0.1", primary.port);
    await see(page, `Following 127.0.0.1:${primary.port}`);
    await see(page, "0 B received, not yet applied");
    await see(page, /^4711$/);
    const metrics = await (await fetch(`${fixture.url}metrics`)).text();
    assert.match(metrics, /^millrace_primary_link_up 1$/m);
    assert.match(metrics, /^millrace_primary_applied_offset_bytes 4711$/m);
  } finally {
    primary.close();
  }
  await see(page, `The link to 127.0.0.1:${primary.port} is down`);
  await fixture.redis.replicaof("NO", "ONE");
  await see(page, "The broker is healthy");
});
