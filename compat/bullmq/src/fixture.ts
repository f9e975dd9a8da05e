import { after, afterEach } from "node:test";
import { Server } from "./server.js";

interface Closeable {
  close(): Promise<unknown>;
}

/** The one server that the tests share. Each of them uses queues of its own. */
export const server: Server = await Server.create();
export const connection: Server["connection"] = server.connection;

const opened: Closeable[] = [];

/** Has the queue, worker or listener closed when the running test ends. */
export function use<T extends Closeable>(resource: T): T {
  opened.push(resource);
  return resource;
}

afterEach(async () => {
  for (const resource of opened.splice(0).reverse()) {
    await resource.close();
  }
});

after(() => server.remove());
