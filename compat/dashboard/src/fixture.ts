import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

const LAUNCHER =
  process.env.SERVER_LAUNCHER ??
  fileURLToPath(new URL("../../../bin/millrace-server", import.meta.url));
/** Only a hung program comes near this. */
const PATIENCE_MILLIS = 60_000;

/** A server on its default, durable settings, with a client and a browser. */
export interface Fixture {
  url: string;
  port: number;
  pid: number;
  redis: Redis;
  /** What the pages have thrown, or logged as an error. */
  errors: string[];
  open(view: string, options?: BrowserContextOptions): Promise<Page>;
  close(): Promise<void>;
}

export async function start(): Promise<Fixture> {
  const browser = await launchBrowser();
  const directory = await mkdtemp(join(tmpdir(), "millrace-dashboard-"));
  const server = spawn(LAUNCHER, ["--port", "0", "--dashboard-port", "0", "--dir", directory], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  let log = "";
  for await (const line of createInterface(server.stdout)) {
    log += `${line}\n`;
    if (line.includes("Ready to accept")) {
      break;
    }
  }
  const [, url, port] = /dashboard is at (\S+).*connections on [\d.]+:(\d+)/s.exec(log) ?? [];
  if (url === undefined || server.pid === undefined) {
    await browser.close();
    throw new Error(`the server did not start:\n${log}`);
  }
  const redis = new Redis(Number(port), "127.0.0.1", { connectionName: "checks" });
  const errors: string[] = [];
  return {
    url,
    port: Number(port),
    pid: server.pid,
    redis,
    errors,
    async open(view, options) {
      const page = await browser.newPage(options);
      page.setDefaultTimeout(PATIENCE_MILLIS);
      page.on("pageerror", (error) => errors.push(String(error)));
      page.on("console", (message) => {
        // Chromium logs each request to the API that is refused or fails, which pages must expect.
        if (message.type() === "error" && !message.location().url.includes("/api/")) {
          errors.push(message.text());
        }
      });
      await page.goto(`${url}#/${view}`);
      return page;
    },
    async close() {
      await browser.close();
      redis.disconnect();
      server.kill("SIGKILL");
      await once(server, "exit");
      await rm(directory, { recursive: true });
    },
  };
}

/** Makes a request as a page does, and waits for the whole answer. */
export async function ask(url: string): Promise<void> {
  const response = await fetch(url, { headers: { "X-Millrace-Dashboard": "1" } });
  const body = await response.text();
  if (!response.ok) {
    throw new Error(`${url}: ${body}`);
  }
}

/** Takes the queue's next job, and returns what names this delivery. */
export async function take(redis: Redis, queue: string): Promise<[string, string, string]> {
  const options = ["BLOCK", PATIENCE_MILLIS, "LEASE", 3_600_000, "HOLDER", "web-1:4711"];
  const jobs = await redis.call("JOB.TAKE", queue, ...options);
  const [[id, token]] = jobs as [[string, string]];
  return [queue, id, token];
}

function launchBrowser(): Promise<Browser> {
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}
