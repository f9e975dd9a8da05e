import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";

const EMPTY_RDB = Buffer.concat([Buffer.from("REDIS0011\xff", "latin1"), Buffer.alloc(8)]);

/** Stands in for an empty Redis, whose stream of writes begins at this offset. */
export async function startPrimary(offset: number) {
  const replicas = new Set<Socket>();
  const server = createServer((socket) => {
    socket.on("error", () => socket.destroy());
    socket.on("data", (data) => {
      for (const [, command] of String(data).matchAll(/\*\d+\r\n\$\d+\r\n(\w+)/g)) {
        if (command === "PSYNC") {
          replicas.add(socket);
          socket.write(`+FULLRESYNC ${"a".repeat(40)} ${offset}\r\n$${EMPTY_RDB.length}\r\n`);
          socket.write(EMPTY_RDB);
        } else if (!replicas.has(socket)) {
          socket.write(command === "PING" ? "+PONG\r\n" : "+OK\r\n");
        }
      }
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const replica of replicas) {
        replica.destroy();
      }
    },
  };
}
