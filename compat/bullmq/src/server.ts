import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";

export const HOST = "127.0.0.1";
const LAUNCHER =
  process.env.SERVER_LAUNCHER ??
  fileURLToPath(new URL("../../../bin/millrace-server", import.meta.url));
/** Only a hung program comes near this. */
const PATIENCE_MILLIS = 60_000;
/** The launcher may have to build its jar first. */
const START_PATIENCE_MILLIS = 600_000;

export async function waitUntil(
  condition: () => boolean | Promise<boolean>,
  patienceMillis: number = PATIENCE_MILLIS,
): Promise<void> {
  const deadline = performance.now() + patienceMillis;
  while (!(await condition())) {
    if (performance.now() > deadline) {
      throw new Error(`still waiting for ${condition}`);
    }
    await sleep(10);
  }
}

/** A server, which keeps its port and its data across restarts. */
export class Server {
  private process: ChildProcess | undefined;

  private constructor(
    readonly connection: { host: string; port: number; connectTimeout: number },
    private readonly directory: string,
    private readonly options: string[],
    private readonly environment: NodeJS.ProcessEnv,
  ) {}

  static async create(
    launcher: string = LAUNCHER,
    options: string[] = [],
    environment: NodeJS.ProcessEnv = {},
  ): Promise<Server> {
    const directory = await mkdtemp(join(tmpdir(), "millrace-bullmq-"));
    const connection = { host: HOST, port: await freePort(), connectTimeout: PATIENCE_MILLIS };
    const server = new Server(connection, directory, options, environment);
    await server.start(launcher);
    return server;
  }

  /** Returns once the server answers. */
  async start(launcher: string = LAUNCHER): Promise<void> {
    const options = ["--port", String(this.connection.port), "--dir", this.directory];
    options.push(...this.options);
    const env = { ...process.env, ...this.environment };
    const started = spawn(launcher, options, { env, stdio: ["ignore", "ignore", "inherit"] });
    this.process = started;
    await waitUntil(() => {
      if (started.exitCode !== null) {
        throw new Error(`the server ended with status ${started.exitCode}`);
      }
      return this.answers();
    }, START_PATIENCE_MILLIS);
  }

  /** Redis writes dump.rdb when it gets SIGTERM, and Millrace then starts in its directory. */
  async replaceWithMillrace(): Promise<void> {
    await this.kill("SIGTERM");
    await this.start();
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    if (this.process?.kill(signal)) {
      await once(this.process, "exit");
    }
  }

  async remove(): Promise<void> {
    await this.kill();
    await rm(this.directory, { recursive: true });
  }

  private async answers(): Promise<boolean> {
    const client = new Redis({ ...this.connection, retryStrategy: () => null });
    client.on("error", () => {});
    try {
      return (await client.ping()) === "PONG";
    } catch {
      return false;
    } finally {
      client.disconnect();
    }
  }
}

/** Claims a port as free_port in compat/millrace.py does. */
async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 20_000);
    const claim = createSocket("udp4").unref();
    try {
      await once(claim.bind(port, HOST), "listening");
      const probe = createServer().listen(port, HOST);
      await once(probe, "listening");
      await once(probe.close(), "close");
      return port;
    } catch {
      claim.close();
    }
  }
}
