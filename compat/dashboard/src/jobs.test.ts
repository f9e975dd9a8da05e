// Acting on jobs, and finding out why one has failed or does not run.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { FlowProducer, Queue, Worker } from "bullmq";
import type { BrowserContextOptions, Page } from "playwright-core";
import { type Fixture, start, take } from "./fixture.js";
import { link, press, see, seeNo, state } from "./steps.js";

const PHONE = { viewport: { width: 360, height: 640 } };

let fixture: Fixture;
let page: Page;
/** The questions that the page has asked. Each is answered with `answer`. */
let questions: string[];
let answer: boolean;

before(async () => {
  fixture = await start();
});
afterEach(async () => {
  await page.close();
  await fixture.redis.flushall();
  assert.deepEqual(fixture.errors.splice(0), []);
});
after(() => fixture.close());

async function open(view: string, options?: BrowserContextOptions): Promise<void> {
  page = await fixture.open(view, options);
  questions = [];
  answer = true;
  page.on("dialog", (dialog) => {
    questions.push(dialog.message());
    return answer ? dialog.accept() : dialog.dismiss();
  });
}

function run(line: string, ...more: (string | number)[]): Promise<unknown> {
  const [command = "", ...words] = line.split(" ");
  return fixture.redis.call(command, ...words, ...more);
}

/** Sends one command for each number from 1 on, without waiting in between. */
const runMany = (count: number, line: (i: number) => string) =>
  Promise.all(Array.from({ length: count }, (_, i) => run(line(i + 1))));
const fail = async (queue: string, ...details: string[]) =>
  run("JOB.FAIL", ...(await take(fixture.redis, queue)), ...details);
const complete = async (queue: string) => run("JOB.DONE", ...(await take(fixture.redis, queue)));
const go = (view: string) => page.goto(`${fixture.url}#/${view}`);
const button = (name: string) => page.getByRole("button", { name, exact: true });
const success = (text: string) =>
  page.locator("#notice:not(:has([role=alert]))", { hasText: text }).waitFor();
const failure = (text: string) => page.locator("#notice [role=alert]", { hasText: text }).waitFor();
const ids = () => page.locator("tbody td:first-child").allTextContents();

async function search(text: string): Promise<void> {
  await page.getByLabel("Id, name or text").fill(text);
  await page.keyboard.press("Enter");
  await page.waitForURL(/text=/);
}

/** Double-clicks so slowly that the page has been redrawn before the second click. */
async function doubleClick(name: string, between: () => Promise<unknown>): Promise<void> {
  await button(name).click();
  await between();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

test("a double click pauses, adds or retries once", async () => {
  await run("JOB.ADD mail x ID a");
  await fail("mail", "refused");
  await open("job?queue=mail&id=a");
  const actions: (string | null)[] = [];
  page.on("request", (request) => {
    if (request.method() === "POST") {
      actions.push(new URL(request.url()).searchParams.get("action"));
    }
  });
  await doubleClick("Retry", async () => {
    await complete("mail");
    await button("Run again").waitFor();
  });
  await link(page, "← mail").click();
  await doubleClick("Pause", () => button("Resume").waitFor());
  await page.getByText("Add a job", { exact: true }).click();
  await doubleClick("Add job", () => success("Added the job"));
  await page.getByLabel("Payload").fill("another");
  await button("Add job").dblclick();
  await see(page, "Waiting 2");
  assert.deepEqual(actions, ["retry", "pause", "add", "add"]);
});

test("a retry from a page that is out of date does not rerun a completed job", async () => {
  await run("JOB.ADD mail x ID a");
  await fail("mail", "refused");
  await open("job?queue=mail&id=a");
  await page.route("**/api/action?*", async (route) => {
    await run("JOB.RETRY mail a");
    await complete("mail");
    await route.continue();
  });
  await press(page, "Retry");
  await failure("Nothing was done. The job has moved on");
  await state(page, "completed");
});

test("an add says what it did, and no slip makes a queue", async () => {
  await run("JOB.ADD mail x ID a");
  await run("SET greeting hello");
  await open("queues");
  const add = async (queue: string, id: string) => {
    await page.getByLabel("Queue", { exact: true }).fill(queue);
    await page.getByLabel("Id", { exact: true }).fill(id);
    await press(page, "Add job");
  };
  await page.getByText("Add a job", { exact: true }).click();
  await add("mail", "a");
  await failure("Nothing was done. The queue has a job with that id");
  await add("greeting", "a");
  await failure("That name belongs to a key of another type.");
  await add("mail ", "b");
  await success("Added the job b to mail.");
  answer = false;
  await Promise.all([page.waitForEvent("dialog"), add("mial", "c")]);
  assert.deepEqual(questions, ["There is no queue named “mial”. Create it?"]);

  await go("queue?queue=mial");
  await see(page, "There is no queue named “mial”.");
  assert.equal(await button("Pause").count(), 0);
  assert.deepEqual(await run("QUEUE.LIST"), ["mail"]);

  await go("queue?queue=mail");
  await page.route("**/api/action?*", (route) => run("DEL mail").then(() => route.continue()));
  await press(page, "Pause");
  await failure("There is no such queue.");
  assert.deepEqual(await run("QUEUE.LIST"), []);
});

test("the child that holds up a flow comes first, and a cancel says what follows", async () => {
  const children = Array.from({ length: 60 }, (_, i) => `JOB parts 1 x ID c${i + 1} ONFAIL WAIT`);
  await run(`FLOW.ADD 2 orders parts JOB orders 0 x ID order ${children.join(" ")}`);
  const taken = (await run("JOB.TAKE parts COUNT 59")) as [string, string][];
  await Promise.all(
    taken.map(([id, token]) =>
      id === "c57"
        ? run("JOB.FAIL parts", id, token, "out of stock")
        : run("JOB.DONE parts", id, token),
    ),
  );
  await open("job?queue=orders&id=order");
  await see(page, "out of stock");
  const shown = () => page.locator(".tree .tree > li > a").allTextContents();
  const first = await shown();
  assert.deepEqual(first.slice(0, 3), ["c57", "c60", "c1"]);
  await link(page, "Next page →").click();
  await link(page, "c59").waitFor();
  assert.equal(new Set([...first, ...(await shown())]).size, 60);
  await link(page, "c59").click();
  await page.locator(".tree [aria-current]", { hasText: "c59" }).waitFor();

  await run("FLOW.ADD 1 q JOB q 0 x ID parent JOB q 1 x ID child");
  await go("job?queue=q&id=child");
  await state(page, "waiting");
  await take(fixture.redis, "q");
  await state(page, "active");
  await press(page, "Cancel");
  assert.match(
    questions.join(),
    /Its worker goes on until it notices\. Its parent parent will fail\./,
  );
  await press(page, "Retry");
  await success("Its parent parent has failed, so retry that too.");
});

test("times name their zone, and a tick is shown in its schedule's zone too", async () => {
  const july = Date.parse("2099-07-01T00:00Z");
  await run(
    "SCHEDULE.SET reports daily CRON",
    "0 6 * * *",
    "TZ",
    "America/New_York",
    "START",
    july,
    "JOB",
    "x",
  );
  await run(`JOB.ADD reports x ID later AT ${july}`);
  await run("QUEUE.PAUSE reports");
  await open("timeline", { timezoneId: "Europe/Berlin", locale: "en-US" });
  await see(page, /Jul 1, 2099, 12:00:00\sPM GMT\+2/);
  await see(page, /Jul 1, 2099, 6:00:00\sAM America\/New_York/);
  await see(page, "paused");
  await page.getByRole("link", { name: "1 delayed" }).click();
  await link(page, "Delayed 1").waitFor();
  await see(page, /Jul 1, 2099, 2:00:00\sAM GMT\+2/);
  await link(page, "later").click();
  await state(page, "queue paused");
});

test("no schedule vanishes, however many schedules or queues come before it", async () => {
  await runMany(520, (i) => `JOB.ADD a${i} x`);
  await runMany(55, (i) => `SCHEDULE.SET reports s${i} EVERY ${i * 3_600_000} JOB x`);
  await open("timeline");
  await see(page, "These are 20 of 55");
  await link(page, "55 schedules, of which 20 are drawn").click();
  await link(page, "Next page →").click();
  await see(page, "s55");
});

test("a job shows its reason, attempts, headers and the whole of a long value", async () => {
  const payload = `{"a":1,  "text":"${"é".repeat(40_000)}the end"}`;
  await run("JOB.ADD backups", payload, "ID", "b", "ATTEMPTS", 2, "HEADER", "région", "north");
  await fail("backups", "no route", "TRACE", "at Backup.connect(Backup.java:42)");
  const output = `${"copying a file\n".repeat(250)}tar: disk full\n`;
  await fail("backups", JSON.stringify({ host: "web-1", pid: 7, "exit-code": 2, output }));
  await open("queue?queue=backups&state=failed");
  await see(page, "Exit code 2: tar: disk full");
  await link(page, "b").click();
  for (const text of ["Exit code 2, pid 7 on web-1", "Attempt 1", "Backup.java:42", "région"]) {
    await see(page, text);
  }
  await page.getByLabel("Raw").first().check();
  await see(page, '"exit-code":2');

  await link(page, "Read the whole payload").click();
  await see(page, "bytes 1 to");
  const first = await page.locator("pre").textContent();
  await link(page, "Next page →").click();
  await see(page, "the end");
  assert.equal(`${first}${await page.locator("pre").textContent()}`, payload);
});

test("a search keeps its state, finds more than an id, and is there on going back", async () => {
  await run("JOB.ADD mail x ID ann");
  await runMany(40, (i) => `JOB.ADD mail to-ann ID failed-${i}`);
  const taken = (await run("JOB.TAKE mail COUNT 41")) as [string, string][];
  await Promise.all(taken.map(([id, token]) => run("JOB.FAIL mail", id, token, "refused")));
  await run("JOB.ADD mail to-ann ID waiting");
  await open("queue?queue=mail&state=failed", PHONE);
  await search("ann ");
  await seeNo(page, "Jobs per second");
  await link(page, "Failed 41").waitFor();
  await link(page, "failed-1").waitFor();
  const found = await ids();
  assert.deepEqual([found[0], found.length, found.includes("waiting")], ["ann", 41, false]);
  assert.ok(((await link(page, "ann").boundingBox())?.y ?? Infinity) < PHONE.viewport.height - 20);

  await link(page, "failed-9").scrollIntoViewIfNeeded();
  const place = await link(page, "failed-9").boundingBox();
  for (const goBack of [() => page.goBack(), () => link(page, "← mail").click()]) {
    await link(page, "failed-9").click();
    await state(page, "failed");
    await goBack();
    await link(page, "Failed 41").waitFor();
    assert.deepEqual(await link(page, "failed-9").boundingBox(), place);
    assert.equal(await page.getByLabel("Id, name or text").inputValue(), "ann");
  }
});

test("a search of a queue without end stops, and says where", async () => {
  await run("JOB.ADD mail x");
  await open("queue?queue=mail");
  await page.route("**/api/jobs?*text=*", (route) => {
    const from = new URL(route.request().url()).searchParams.get("from") ?? "waiting:0";
    const next = `waiting:${Number(from.split(":")[1]) + 10_000}`;
    const job = { id: "needle", state: "waiting", "created-at": 1 };
    return route.fulfill({ json: { jobs: next === "waiting:10000" ? [job] : [], next } });
  });
  await search("needle");
  await see(page, "The search has stopped early, after 100,000 of the jobs in “waiting”.");
  assert.match((await link(page, "Next page →").getAttribute("href")) ?? "", /100000/);
});

test("a long name can be read whole", async () => {
  const name = `${"tenant-".repeat(30)}end`;
  await run(`JOB.ADD ${name} x ID ${name} NAME ${name}`);
  await open("queues");
  for (const view of ["queues", `queue?queue=${name}`]) {
    await go(view);
    const cell = page.locator("td", { has: link(page, name) });
    assert.ok(await cell.evaluate((shown) => shown.scrollWidth <= shown.clientWidth));
    assert.ok(((await cell.boundingBox())?.width ?? Infinity) < 1000);
  }
});

test("a halted group leads to the job that halts it, and goes on with its retry", async () => {
  await run("QUEUE.CONFIG shop halt-groups 1");
  await run("JOB.MADD shop JOB x ID pay GROUP ann JOB x ID ship GROUP ann");
  await fail("shop", "card declined");
  await open("queues");
  await see(page, "1 halted");
  await link(page, "shop").click();
  await link(page, "ship").click();
  await see(page, "Its group ann is halted by the failed job pay.");
  await page.goBack();
  await link(page, "Halted groups 1").click();
  await link(page, "pay").click();
  await see(page, "This job halts its group ann");
  await press(page, "Retry");
  await seeNo(page, "This job halts its group ann");
});

test("a halt is found behind many others, and its job can be removed while it is failed", async () => {
  await run("QUEUE.CONFIG shop halt-groups 1");
  await runMany(1001, (i) => `JOB.ADD shop x GROUP g${i}`);
  for (const count of [1000, 1]) {
    const taken = (await run(`JOB.TAKE shop COUNT ${count}`)) as [string, string][];
    await Promise.all(taken.map(([id, token]) => run("JOB.FAIL shop", id, token, "refused")));
  }
  await run("JOB.MADD shop JOB x ID pay GROUP zoe JOB x ID ship GROUP zoe");
  await fail("shop", "card declined");
  await open("job?queue=shop&id=ship");
  await link(page, "pay").click();
  await page.route(
    "**/api/action?*",
    (route) => run("JOB.RETRY shop pay").then(() => route.continue()),
    { times: 1 },
  );
  await press(page, "Remove");
  await failure("Nothing was done. The job has moved on");
  await state(page, "waiting");
  await fail("shop", "card declined");
  await press(page, "Remove");
  await success("The job is removed.");
  assert.equal((await take(fixture.redis, "shop"))[1], "ship");
});

test("a cancelled job is counted and listed, and can be retried", async () => {
  await run("JOB.ADD mail x ID a");
  await run("JOB.CANCEL mail a");
  await open("queues");
  await page.locator("[data-title=Cancelled] a", { hasText: "1" }).click();
  await link(page, "Cancelled 1").waitFor();
  await link(page, "a").click();
  await state(page, "cancelled");
  await press(page, "Retry");
  await state(page, "waiting");
});

test("BullMQ's jobs can be listed, searched and read, as far as the user may", async () => {
  const connection = { host: "127.0.0.1", port: fixture.port };
  const flows = new FlowProducer({ connection });
  const opts = { jobId: "charge", attempts: 2 };
  const children = [{ name: "charge", queueName: "pay", data: { card: 4711 }, opts }];
  await flows.add({ name: "order", queueName: "orders", opts: { jobId: "order" }, children });
  const worker = new Worker(
    "pay",
    async (job) => {
      await job.log("asking the bank");
      throw new Error(`declined on try ${job.attemptsMade + 1}`);
    },
    { connection },
  );
  await new Promise((done) => worker.on("failed", (job) => job?.finishedOn && done(job)));
  await worker.close();
  const queue = new Queue("pay", { connection });
  await queue.addBulk(
    Array.from({ length: 52 }, (_, i) => ({
      name: "refund",
      data: { order: i },
      opts: { jobId: `r${i}`, priority: i === 0 ? 1 : 0 },
    })),
  );
  await Promise.all([queue.close(), flows.close()]);

  await open("queues");
  await page.locator("tr", { hasText: "bull:pay" }).locator("[data-title=Failed] a").click();
  await see(page, "declined on try 2");
  await link(page, "charge").click();
  for (const text of [
    '"card": 4711',
    "Error: declined on try 1",
    "asking the bank",
    "2 made of 2",
  ]) {
    await see(page, text);
  }
  assert.equal(await page.locator("main button").count(), 0);
  await link(page, "order").click();
  await state(page, "waiting-children");
  await see(page, "declined on try 2");

  await go("queue?queue=bull:pay&bullmq=yes");
  await link(page, "Next page →").click();
  await link(page, "r0").waitFor();
  assert.deepEqual(await ids(), ["r51", "r0"]);
  await search("4711");
  await link(page, "charge").waitFor();
  assert.deepEqual(await ids(), ["charge"]);

  await run("ACL SETUSER default -zcard -zrevrange");
  await go("queue?queue=bull:pay&bullmq=yes&state=failed");
  await link(page, "Failed not permitted").waitFor();
  await see(page, "has no permissions to run the 'zrevrange' command");
  await run("ACL SETUSER default +@all");
});
