"""Runs a mixed load beside 10,000 connections, and fails unless the server's resources end flat.

It needs Linux, jcmd, and a limit of more than 10,200 open files. See docs/testing.md.
"""

import argparse
import contextlib
import itertools
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

import redis

from millrace import HOST, PATIENCE_SECONDS, Server

CALLERS, SUBSCRIBERS, WAITERS, SLOW_READERS = 8900, 500, 500, 100
ROUNDS_PER_SECOND = 5
SAMPLES = 40
PAYLOAD = "x" * 1000
KEPT = 2000
# By what factor and amount the last quarter's peak may pass the second's. The first warms up.
LEEWAY = {"heap MB": (1.1, 4), "disk MB": (1.25, 8), "threads": (1, 4), "descriptors": (1, 20)}


def expect(connection: socket.socket, reply: str) -> None:
    received = b""
    while len(received) < len(reply) and (more := connection.recv(len(reply) - len(received))):
        received += more
    if received != reply.encode():
        raise AssertionError(f"expected {reply[:80]!r}, got {received[:80]!r}")


def bulks(*words: str) -> str:
    return "".join(f"${len(word)}\r\n{word}\r\n" for word in words)


class Crowd:
    """The many connections. Each kind takes turns, and is checked whenever its turn comes."""

    def __init__(self, server: Server, client: redis.Redis) -> None:
        self._port = server.port
        self._client = client
        client.rpush("bulky", *[PAYLOAD] * 50)
        self._callers = deque(self._connect() for _ in range(CALLERS))
        self._subscribers = [self._connect(f"SUBSCRIBE c{i % 50}") for i in range(SUBSCRIBERS)]
        for i, subscriber in enumerate(self._subscribers):
            expect(subscriber, "*3\r\n" + bulks("subscribe", f"c{i % 50}") + ":1\r\n")
        self._waiters = [self._connect(f"BLPOP w{i} 0") for i in range(WAITERS)]
        self._slow_readers = deque(self._connect_slow(i) for i in range(SLOW_READERS))

    def _connect(self, command: str = "") -> socket.socket:
        connection = socket.create_connection((HOST, self._port), PATIENCE_SECONDS)
        connection.sendall(f"{command}\r\n".encode())
        return connection

    def _connect_slow(self, number: int) -> socket.socket:
        connection = self._connect("SUBSCRIBE firehose" if number % 2 else "")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        return connection

    def step(self, number: int) -> None:
        self._call(number)
        channel = number % 50
        self._client.publish(f"c{channel}", PAYLOAD)
        for subscriber in self._subscribers[channel::50]:
            expect(subscriber, "*3\r\n" + bulks("message", f"c{channel}", PAYLOAD))
        key = f"w{number % WAITERS}"
        self._client.rpush(key, PAYLOAD)
        expect(self._waiters[number % WAITERS], "*2\r\n" + bulks(key, PAYLOAD))
        self._waiters[number % WAITERS].sendall(f"BLPOP {key} 0\r\n".encode())
        self._read_slowly(number)

    def _call(self, number: int) -> None:
        callers = [self._callers.popleft() for _ in range(40)]
        for caller in callers:
            caller.sendall(f"WATCH k{number}\r\nMULTI\r\nECHO {PAYLOAD}\r\nEXEC\r\n".encode())
        for caller in callers:
            expect(caller, "+OK\r\n+OK\r\n+QUEUED\r\n*1\r\n" + bulks(PAYLOAD))
        callers.pop().close()
        self._callers.extend([*callers, self._connect()])

    def _read_slowly(self, number: int) -> None:
        """Each gets 50 KB a second, reads little of it, and leaves after 100 seconds."""
        self._client.publish("firehose", PAYLOAD * 10)
        for reader in list(self._slow_readers)[number % ROUNDS_PER_SECOND :: ROUNDS_PER_SECOND]:
            # The server may close it, to keep its limits.
            with contextlib.suppress(ConnectionError):
                reader.sendall(b"LRANGE bulky 0 -1\r\n")
                reader.recv(100)
        if number % ROUNDS_PER_SECOND == 0:
            self._slow_readers.popleft().close()
            self._slow_readers.append(self._connect_slow(number // ROUNDS_PER_SECOND))


def mixed_load(client: Any, number: int) -> int:
    """Uses every type, with a bounded amount of live data. Returns the number of commands."""
    batch = client.pipeline(transaction=False)
    for i in range(number * 10, number * 10 + 10):
        batch.set(f"expiring:{i}", PAYLOAD * 4, px=20_000).get(f"expiring:{i - 50}")
        batch.lpush("list", PAYLOAD).ltrim("list", 0, KEPT)
        batch.hset("hash", i, PAYLOAD).hpexpire("hash", 20_000, i)
        batch.sadd("set", i).srem("set", i - KEPT)
        batch.zadd("sorted", {i: i}).zrem("sorted", i - KEPT)
        batch.xadd("stream", {"f": PAYLOAD}, maxlen=KEPT)
        batch.execute_command("JOB.ADD", "jobs", PAYLOAD, "DELAY", i % 1000)
    batch.eval(f"return redis.call('INCRBY', KEYS[1], {number})", 1, "counter")
    batch.xreadgroup("group", "consumer", {"stream": ">"}, noack=True)
    batch.execute_command("JOB.TAKE", "jobs", "COUNT", 100)
    replies = batch.execute()
    for job in replies[-1]:
        batch.execute_command("JOB.DONE", "jobs", job[0], job[1])
    return len(replies) + len(batch.execute())


def disk_megabytes(server: Server) -> float:
    total = 0
    for file in server.data.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += file.stat().st_blocks * 512
    return total / 2**20


def sample(server: Server, client: Any, peak_disk_megabytes: float) -> dict[str, float]:
    subprocess.run(["jcmd", str(server.pid), "GC.run"], check=True, capture_output=True)
    return {
        "heap MB": client.info("memory")["jvm_heap_used"] / 2**20,
        "disk MB": peak_disk_megabytes,
        "threads": len(os.listdir(f"/proc/{server.pid}/task")),
        "descriptors": len(os.listdir(f"/proc/{server.pid}/fd")),
    }


def soak(server: Server, seconds: float) -> list[dict[str, float]]:
    client: Any = server.client()
    client.xgroup_create("stream", "group", mkstream=True)
    crowd = Crowd(server, client)
    samples: list[dict[str, float]] = []
    start = time.monotonic()
    peak_disk, commands = 0.0, 0
    for number in itertools.count():
        commands += mixed_load(client, number)
        crowd.step(number)
        peak_disk = max(peak_disk, disk_megabytes(server))
        elapsed = time.monotonic() - start
        if elapsed >= seconds * (len(samples) + 1) / SAMPLES:
            samples.append(sample(server, client, peak_disk))
            peak_disk = 0
            figures = ", ".join(f"{name} {value:.0f}" for name, value in samples[-1].items())
            print(f"{elapsed:5.0f} s: {figures}", flush=True)
        if len(samples) == SAMPLES:
            break
        time.sleep(max(0, (number + 1) / ROUNDS_PER_SECOND - elapsed))
    info = client.info()
    for name in ("connected_clients", "evicted_clients", "total_commands_processed"):
        print(f"{name}: {info[name]}")
    print(f"commands of the mixed load: {commands}")
    return samples


def is_flat(samples: list[dict[str, float]]) -> bool:
    quarter = len(samples) // 4
    flat = True
    for name, (factor, amount) in LEEWAY.items():
        early = max(each[name] for each in samples[quarter : 2 * quarter])
        late = max(each[name] for each in samples[-quarter:])
        grew = late > early * factor + amount
        print(f"peak {name}: {early:.0f}, then {late:.0f}{' GREW' if grew else ''}")
        flat &= not grew
    return flat


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes = parser.parse_args().minutes
    os.environ["JAVA_OPTS"] = os.environ.get("JAVA_OPTS", "") + " -Xmx512m"
    with tempfile.TemporaryDirectory() as directory:
        server = Server(
            Path(directory), "--maxclients", "10100", "--auto-aof-rewrite-min-size", "32mb"
        )
        try:
            flat = is_flat(soak(server, minutes * 60))
        finally:
            server.kill()
            errors = [line for line in server.log().splitlines() if "ERROR" in line.upper()]
            print(*errors, sep="\n")
    return 0 if flat and not errors else 1


if __name__ == "__main__":
    sys.exit(main())
