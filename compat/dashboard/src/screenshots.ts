// Saves every view, wide and narrow, light and dark, in the directory that is named.
import { setTimeout as sleep } from "node:timers/promises";
import { start, take } from "./fixture.js";
import { addSamples, VIEWS } from "./samples.js";

const directory = process.argv[2] ?? "target/screenshots";
const fixture = await start();
const endSamples = await addSamples(fixture);
let working = true;

async function work(): Promise<void> {
  const { redis } = fixture;
  for (let round = 0; working; round++) {
    for (let i = 0; i < 8 + 5 * Math.sin(round / 12); i++) {
      await redis.call("JOB.ADD", "thumbnails", `{"photo":${round}}`);
      const delivery = await take(redis, "thumbnails");
      await (i === 11
        ? redis.call("JOB.FAIL", ...delivery, "not an image")
        : redis.call("JOB.DONE", ...delivery));
    }
    await redis.publish("news.sport", `{"score":"${round}:1"}`);
    await sleep(100);
  }
}

const worker = work();
try {
  const page = await fixture.open("overview");
  for (const [view, text] of Object.entries(VIEWS)) {
    await page.goto(`${fixture.url}#/${view}`);
    await page.locator("main").getByText(text).first().waitFor();
    await sleep(view === "overview" ? 40_000 : 1500);
    if (view === "overview") {
      // The picture in the docs.
      await page.setViewportSize({ width: 1100, height: 678 });
      await page.screenshot({ path: `${directory}/dashboard.png` });
    }
    for (const width of [1200, 380]) {
      for (const colorScheme of ["light", "dark"] as const) {
        await page.setViewportSize({ width, height: 600 });
        await page.emulateMedia({ colorScheme });
        const name = `${view.replace(/\W+/g, "-")}-${width}-${colorScheme}.png`;
        await page.screenshot({ path: `${directory}/${name}`, fullPage: true });
      }
    }
  }
} finally {
  working = false;
  await worker;
  endSamples();
  await fixture.close();
}
