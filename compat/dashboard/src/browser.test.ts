import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after, afterEach, before, test } from "node:test";
import { type Fixture, start, take } from "./fixture.js";
import { addSamples, VIEWS } from "./samples.js";
import { link, press, see, state } from "./steps.js";

const MARKUP = `<img src=x onerror="document.title='run'"></pre><script>document.title='run'</script>`;

let fixture: Fixture;
let endSamples: () => void;

before(async () => {
  fixture = await start();
  endSamples = await addSamples(fixture);
});
afterEach(() => assert.deepEqual(fixture.errors.splice(0), []));
after(() => {
  endSamples();
  return fixture.close();
});

test("a failed job is found, read, retried and seen to complete", async () => {
  const { redis } = fixture;
  await redis.call("JOB.ADD", "billing", '{"invoice":12345678901234567890}', "ID", "charge-7");
  await redis.call("JOB.FAIL", ...(await take(redis, "billing")), "The card was declined");
  await redis.call("JOB.ADD", "billing", "another", "DELAY", 3_600_000);

  const page = await fixture.open("overview");
  await link(page, "Queues").click();
  await link(page, "billing").click();
  await page.getByLabel("Id, name or text").fill("DECLINED");
  await page.keyboard.press("Enter");
  await link(page, "charge-7").press("Enter");
  await state(page, "failed");
  await see(page, "The card was declined");
  await see(page, '"invoice": 12345678901234567890');

  await press(page, "Retry");
  await redis.call("JOB.DONE", ...(await take(redis, "billing")), "RESULT", "paid in full");
  await state(page, "completed");
  await see(page, "paid in full");
  await page.close();
});

test("markup in a queue's name, a payload, an error, a key and a message stays text", async () => {
  const { redis } = fixture;
  const queue = `queue ${MARKUP}`;
  await redis.call("JOB.ADD", queue, `payload ${MARKUP}`, "ID", `id ${MARKUP}`);
  await redis.call("JOB.FAIL", ...(await take(redis, queue)), `error ${MARKUP}`);
  await redis.set(`key ${MARKUP}`, `value ${MARKUP}`);

  const page = await fixture.open("queues");
  const seeAsText = async (...kinds: string[]) => {
    for (const kind of kinds) {
      await see(page, `${kind} ${MARKUP}`);
    }
    assert.equal(await page.locator("main img, main script").count(), 0);
    assert.notEqual(await page.title(), "run");
  };
  await seeAsText("queue");
  await link(page, queue).click();
  await link(page, "Failed 1").click();
  await seeAsText("queue", "id", "payload", "error");
  await link(page, `id ${MARKUP}`).click();
  await state(page, "failed");
  await seeAsText("queue", "id", "payload", "error");
  await link(page, "Keys").click();
  await link(page, `key ${MARKUP}`).click();
  await seeAsText("key", "value");
  await link(page, "Pub/sub").click();
  await press(page, "Listen");
  await see(page, "Listening.");
  await redis.publish(`channel ${MARKUP}`, `message ${MARKUP}`);
  await seeAsText("channel", "message");
  await page.close();
});

test("a binary name can be followed, and its link survives a reload", async () => {
  await fixture.redis.set(
    Buffer.from([0xff, 0, 0xc3, 0xa9, 0x26, 0x2b]),
    Buffer.from([0x80, 0x41]),
  );
  const page = await fixture.open("keys");
  await link(page, "\\xff\\x00é&+").click();
  await page.reload();
  await see(page, "\\x80A");
  await page.close();
});

test("a job is added, promoted and cancelled, and its queue paused", async () => {
  const page = await fixture.open("queue?queue=chores&state=delayed");
  page.on("dialog", (dialog) => dialog.accept());
  await page.getByText("Add a job", { exact: true }).click();
  await page.getByLabel("Delay in ms").fill("3600000");
  await page.getByLabel("Payload").fill("sweep the café");
  await press(page, "Add job");
  await press(page, "Pause");
  await state(page, "paused");
  await link(page, "@1").click();
  await press(page, "Promote");
  await state(page, "waiting");
  await see(page, "sweep the café");
  await press(page, "Cancel");
  await state(page, "cancelled");
  await link(page, "← chores").click();
  await link(page, "Cancelled 1").click();
  await see(page, "0 failed, 1 cancelled");
  await link(page, "@1").click();
  await press(page, "Retry");
  await state(page, "waiting");
  await page.close();
});

test("a listing goes on on its next page", async () => {
  const page = await fixture.open("queue?queue=mail");
  await link(page, "Next page →").click();
  await see(page, '{"user":70}');
  assert.equal(await page.locator("tbody tr").count(), 20);
  await page.close();
});

test("every view draws on a narrow screen, without widening it", async () => {
  const page = await fixture.open("overview", { viewport: { width: 360, height: 700 } });
  for (const [view, text] of Object.entries(VIEWS)) {
    await page.goto(`${fixture.url}#/${view}`);
    await see(page, text);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360, view);
  }
  await page.close();
});

test("BullMQ's jobs are counted, and promtool accepts the metrics", async () => {
  for (const name of ['a"b\\c\nd', Buffer.from([0xff]), Buffer.from([0xfe])]) {
    await fixture.redis.call("JOB.ADD", name, "x");
  }
  const input = await (await fetch(`${fixture.url}metrics`)).text();
  assert.match(input, /^millrace_bullmq_jobs\{db="0",queue="bull:invoices",state="waiting"\} 2$/m);
  assert.match(input, /^millrace_bullmq_jobs\{db="0",queue="bull:invoices",state="delayed"\} 1$/m);
  const check = spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" });
  assert.equal(check.status, 0, check.error?.message ?? check.stderr);
});

test("a password is asked for once the broker has one", async () => {
  await fixture.redis.config("SET", "requirepass", "sesame");
  assert.equal((await fetch(`${fixture.url}metrics`)).status, 401);
  const page = await fixture.open("keys");
  await page.getByLabel("Password").fill("sesame");
  await page.keyboard.press("Enter");
  await see(page, "session:42");
});
