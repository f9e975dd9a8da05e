import { Queue } from "bullmq";
import { type Fixture, take } from "./fixture.js";

/** Every view, with a text that it shows once it has drawn the samples. */
export const VIEWS: Record<string, string> = {
  overview: "checks",
  queues: "bull:invoices",
  "queue?queue=mail&state=failed": "550 mailbox unavailable",
  "job?queue=mail&id=welcome-ann": "connecting to smtp.example.com",
  "job?queue=photos&id=beach": "album-summer",
  "field?queue=mail&id=welcome-ann&field=payload": "ann@example.com",
  "queue?queue=reports&show=schedules": "weekly-sales",
  "queue?queue=bull:invoices&bullmq=yes": "send",
  "job?queue=bull:invoices&bullmq=yes&id=3": "3600000",
  timeline: "weekly-sales",
  keys: "session:42",
  "key?key=tasks": "resize photo 17",
  "key?key=session:42": "theme",
  "key?key=scores": "12.5",
  "key?key=orders": "teapot",
  "key?key=greeting": "hello",
  "pubsub?tail=*": "news.sport",
};

/** Fills the server as a small shop might, and returns what ends its connections. */
export async function addSamples({ redis, port }: Fixture): Promise<() => void> {
  const run = (line: string, ...more: (string | number)[]) => {
    const [command = "", ...words] = line.split(" ");
    return redis.call(command, ...words, ...more);
  };
  const payload = JSON.stringify({ to: "ann@example.com", template: "welcome", tags: ["new"] });
  await run(
    "JOB.ADD mail",
    payload,
    "ID",
    "welcome-ann",
    "NAME",
    "welcome",
    "HEADER",
    "tenant",
    "acme",
  );
  const delivery = await take(redis, "mail");
  await run("JOB.LOG", ...delivery, "rendering the template", "connecting to smtp.example.com");
  await run("JOB.PROGRESS", ...delivery, "50%");
  await run("JOB.FAIL", ...delivery, "550 mailbox unavailable\n    at Smtp.send (smtp.js:88)");
  for (let i = 1; i <= 70; i++) {
    await run(`JOB.ADD mail {"user":${i}} NAME receipt`);
    await run(`JOB.ADD reminders {"cart":${i}} NAME cart DELAY ${i * 40_000}`);
  }
  await run("QUEUE.PAUSE reminders");
  await run(
    "FLOW.ADD 2 albums photos JOB albums 0 summer ID album-summer" +
      " JOB photos 1 beach.jpg ID beach NAME resize JOB photos 1 hills.jpg ID hills NAME resize",
  );
  await run("JOB.DONE", ...(await take(redis, "photos")), "RESULT", "beach-small.jpg");
  await run("SCHEDULE.SET reports weekly-sales CRON", "0 6 * * MON", "JOB", "sales");
  await run("SCHEDULE.SET reports stock EVERY 600000 JOB stock");
  await run("RPUSH tasks", "resize photo 17", "resize photo 18");
  await run("HSET session:42 user ann theme dark");
  await run("EXPIRE session:42 3600");
  await run("ZADD scores 12.5 ann 9 bob");
  await run("XADD orders * item teapot amount 2");
  await run("SET greeting hello");
  const invoices = new Queue("invoices", { connection: { host: "127.0.0.1", port } });
  await invoices.addBulk(
    [{}, { priority: 2 }, { delay: 3_600_000 }].map((opts) => ({ name: "send", data: {}, opts })),
  );
  await invoices.close();
  const listener = redis.duplicate({ connectionName: "news-feed" });
  await listener.subscribe("news.sport", "news.weather");
  await listener.psubscribe("alerts.*");
  return () => listener.disconnect();
}
