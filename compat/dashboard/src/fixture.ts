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
  /** Kills the server, and starts it again with the same ports and data. */
  restart(whileDown: () => Promise<void>): Promise<void>;
  close(): Promise<void>;
}

export async function start(): Promise<Fixture> {
  const browser = await launchBrowser();
  const directory = await mkdtemp(join(tmpdir(), "millrace-dashboard-"));
  let server = await launchServer(directory, "0", "0").catch(async (error) => {
    await browser.close();
    throw error;
  });
  const { url, port } = server;
  const redis = new Redis(Number(port), "127.0.0.1", { connectionName: "checks" });
  const errors: string[] = [];
  return {
    url,
    port: Number(port),
    get pid() {
      return server.pid;
    },
    redis,
    errors,
    async open(view, options) {
      const page = await (await browser.newContext(options)).newPage();
      page.context().setDefaultTimeout(PATIENCE_MILLIS);
      page.on("pageerror", (error) => errors.push(String(error)));
      page.on("console", (message) => {
        // Chromium logs each request that fails. A page must expect that of the API, and the
        // browser asks for the tab's icon at each new address, even while the server is down.
        const entry = `${message.location().url} ${message.text()}`;
        if (message.type() === "error" && !/\/api\/|icon.svg .*CONNECTION_REFUSED/.test(entry)) {
          errors.push(entry);
        }
      });
      await page.goto(`${url}#/${view}`);
      return page;
    },
    async restart(whileDown) {
      redis.disconnect();
      await server.kill();
      try {
        await whileDown();
      } finally {
        server = await launchServer(directory, port, new URL(url).port);
        await redis.connect();
      }
    },
    async close() {
      await browser.close();
      redis.disconnect();
      await server.kill();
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

async function launchServer(directory: string, respPort: string, dashboardPort: string) {
  const options = ["--port", respPort, "--dashboard-port", dashboardPort, "--dir", directory];
  const server = spawn(LAUNCHER, options, { stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(server, "exit");
  let log = "";
  for await (const line of createInterface(server.stdout)) {
    log += `${line}\n`;
    if (line.includes("Ready to accept")) {
      break;
    }
  }
  const [, url, port] = /dashboard is at (\S+).*connections on [\d.]+:(\d+)/s.exec(log) ?? [];
  if (url === undefined || port === undefined || server.pid === undefined) {
    throw new Error(`the server did not start:\n${log}`);
  }
  const kill = async () => {
    server.kill("SIGKILL");
    await exit;
  };
  return { url, port, pid: server.pid, kill };
}

function launchBrowser(): Promise<Browser> {
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}
