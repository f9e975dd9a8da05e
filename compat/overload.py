"""Overloads a broker on a small heap and disk, and fails unless it survives and ends drained.

Each round fills the broker while its workers are away, lets everybody run together, and then kills
and restarts it. The seed fixes what each actor does, but not how they interleave. See
docs/testing.md.
"""

import argparse
import contextlib
import itertools
import os
import random
import re
import socket
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from local_cluster import Cluster, slot_of
from millrace import HOST, PATIENCE_SECONDS, Server, wait_until

QUEUES = [f"q{number}" for number in range(12)]
LISTS = [f"{{list{number}}}" for number in range(3)]
UNFINISHED = (b"waiting", b"delayed", b"active", b"waiting-children")
# Sizes of payloads, results and reasons, and how often each comes.
SIZES, SIZE_WEIGHTS = (10, 500, 5_000, 60_000, 600_000), (300, 300, 200, 30, 2)
LEASE_MILLIS = 5000
MIXING_SECONDS = 5
DRAIN_PATIENCE_SECONDS = 300
REFUSALS_WHEN_FULL = 50
# Errors that say "not now": an election, or a broker that is starting.
PASSING = ("CLUSTERDOWN", "TRYAGAIN", "LOADING", "BUSY")

# A list of ids, and a hash for each, as BullMQ keeps jobs. A torn script would part the two.
PUSH = """
local id = redis.call('INCR', KEYS[1] .. ':id')
redis.call('RPUSH', KEYS[1], id)
redis.call('HSET', KEYS[1] .. ':job:' .. id, 'data', ARGV[1])
"""
POP = """
for i = 1, 20 do
  local id = redis.call('LPOP', KEYS[1])
  if not id then return 0 end
  if redis.call('DEL', KEYS[1] .. ':job:' .. id) == 0 then return redis.error_reply('TORN') end
end
return 1
"""
GREEDY = """
redis.call('RPUSH', KEYS[1], 'no such job')
while true do redis.call('RPUSH', KEYS[1] .. ':hoard', ('x'):rep(10000)) end
"""


class Broker(Protocol):
    port: int

    def restart(self) -> None: ...

    def kill(self) -> None: ...

    def log(self) -> str: ...


class Caller:
    """Sends each command to the node that has its key, and tells refusals from failures."""

    def __init__(self, port: int, tally: Counter[str]) -> None:
        self._first_port = port
        self._tally = tally
        self._ports: dict[int, int] = {}
        self._clients: dict[int, redis.Redis] = {}

    def port_of(self, key: str) -> int:
        return self._ports.get(slot_of(key), self._first_port)

    def try_call(self, key: str, *command: object) -> Any:
        """The reply, or else the exception if there was no room or no broker."""
        while True:
            try:
                client: Any = self._client(self.port_of(key))
                return client.execute_command(*command)
            except redis.exceptions.MovedError as moved:
                self._ports[slot_of(key)] = moved.port
            except redis.RedisError as failure:
                if is_refusal(failure):
                    self._tally["refusals"] += 1
                    self._tally["of them at maxdisk"] += "maxdisk" in str(failure)
                    self._tally["of them for want of a gap"] += "in one piece" in str(failure)
                    return failure
                lost = isinstance(failure, redis.ConnectionError | redis.exceptions.ClusterError)
                passing = isinstance(failure, redis.exceptions.TryAgainError)
                if not (lost or passing or str(failure).startswith(PASSING)):
                    raise
                self._ports.pop(slot_of(key), None)
                time.sleep(0.05)
                return failure

    def call(self, key: str, *command: object) -> Any:
        """For a command that must never be refused, and is harmless twice."""
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while isinstance(reply := self.try_call(key, *command), redis.RedisError):
            if is_refusal(reply) or time.monotonic() > deadline:
                raise AssertionError(f"{command[:2]} got {reply}")
        return reply

    def _client(self, port: int) -> redis.Redis:
        if port not in self._clients:
            retry = Retry(NoBackoff(), 0)
            client = redis.Redis(
                HOST, port, socket_timeout=PATIENCE_SECONDS, retry=retry, protocol=2
            )
            client.response_callbacks.clear()
            self._clients[port] = client
        return self._clients[port]


def is_refusal(error: redis.RedisError) -> bool:
    return isinstance(error, redis.OutOfMemoryError) or "maxdisk" in str(error)


def filler(dice: random.Random) -> bytes:
    return bytes(dice.choices(SIZES, SIZE_WEIGHTS)[0])


def succeeded(reply: object) -> bool:
    return not isinstance(reply, redis.RedisError)


class Load:
    """The actors. Each method is one turn of one of them."""

    def __init__(self) -> None:
        self.tally: Counter[str] = Counter()
        self.producing = threading.Event()
        self.working = threading.Event()
        self.acknowledged: set[bytes] = set()
        self.delivered: set[bytes] = set()
        self._ids = itertools.count()
        self._stalled: deque[socket.socket] = deque()

    def add_jobs(self, caller: Caller, dice: random.Random) -> None:
        queue = dice.choice(QUEUES)
        command: list[object] = ["JOB.MADD", queue]
        for _ in range(dice.choice((1, 10, 100))):
            options = dice.choice(([], [], ["DELAY", 500], ["GROUP", dice.randrange(5000)]))
            command += ["JOB", filler(dice), "ID", next(self._ids), "ATTEMPTS", 2, *options]
        if succeeded(ids := caller.try_call(queue, *command)):
            self.acknowledged.update(ids)

    def push(self, caller: Caller, dice: random.Random) -> None:
        key = dice.choice(LISTS)
        script = GREEDY if dice.random() < 0.002 else PUSH
        caller.try_call(key, "EVAL", script, 1, key, filler(dice))

    def work(self, caller: Caller, dice: random.Random) -> None:
        queue = dice.choice(QUEUES)
        count = dice.choice((1, 50, 500))
        jobs = caller.try_call(queue, "JOB.TAKE", queue, "COUNT", count, "LEASE", LEASE_MILLIS)
        if not succeeded(jobs) or not jobs:
            return
        self.delivered.update(job[0] for job in jobs)
        if self.producing.is_set():
            caller.try_call(queue, "JOB.ADD", queue, "next", "FOLLOWUP")
            caller.try_call(queue, "JOB.LOG", queue, *jobs[0][:2], filler(dice))
        verdicts = [dice.choices(("DONE", "FAIL"), (9, 1))[0] for _ in jobs]
        statements = [
            (each, *job[:2], filler(dice)) for each, job in zip(verdicts, jobs, strict=True)
        ]
        if not succeeded(caller.try_call(queue, "JOB.ACK", queue, *itertools.chain(*statements))):
            bare = [("DONE", *job[:2], "") for job in jobs]
            caller.call(queue, "JOB.ACK", queue, *itertools.chain(*bare))

    def pop(self, caller: Caller, dice: random.Random) -> None:
        key = dice.choice(LISTS)
        if not caller.call(key, "EVAL", POP, 1, key):
            time.sleep(0.01)

    def operate(self, caller: Caller, dice: random.Random) -> None:
        """Applications start, snapshots are taken, and failed jobs are dealt with."""
        queue = dice.choice(QUEUES)
        set_schedule(caller, queue)
        caller.call(queue, "QUEUE.CLEAN", queue, "failed")
        if dice.random() < 0.2:
            with contextlib.suppress(redis.ResponseError):
                caller.try_call(queue, "BGSAVE")
        time.sleep(0.05)

    def stall(self, caller: Caller, dice: random.Random) -> None:
        """Asks for much, and reads none of it."""
        queue = dice.choice(QUEUES)
        caller.call(queue, "QUEUE.COUNTS", queue)
        request = dice.choice(
            (
                f"JOB.LIST {queue} waiting COUNT 1000\r\n" * 20,
                f"QUEUE.EVENTS {queue} 0 COUNT 10000\r\n" * 20,
                "MONITOR\r\n",
                "*2\r\n$4\r\nECHO\r\n$2000001\r\n" + "x" * 2_000_000,
            )
        )
        with contextlib.suppress(OSError):
            address = (HOST, caller.port_of(queue))
            self._stalled.append(socket.create_connection(address, PATIENCE_SECONDS))
            self._stalled[-1].sendall(request.encode())
        while len(self._stalled) > 30:
            self._stalled.popleft().close()
        time.sleep(0.2)

    def close(self) -> None:
        while self._stalled:
            self._stalled.pop().close()


def set_schedule(caller: Caller, queue: str) -> None:
    caller.call(queue, "SCHEDULE.SET", queue, "tick", "EVERY", 100, "JOB", bytes(5000))


def is_drained(caller: Caller) -> bool:
    for queue in QUEUES:
        words = caller.call(queue, "QUEUE.COUNTS", queue)
        counts = dict(zip(words[::2], words[1::2], strict=True))
        if any(counts[state] for state in UNFINISHED):
            return False
    return not any(caller.call(key, "EXISTS", key) for key in LISTS)


def overload(broker: Broker, seed: int, seconds: float) -> Counter[str]:
    """Runs rounds for at least this long, and at least one."""
    load = Load()
    caller = Caller(broker.port, load.tally)
    ended = threading.Event()
    actors: list[Future[None]] = []
    producers_busy: set[str] = set()

    def act(
        turn: Callable[[Caller, random.Random], None], gate: threading.Event, name: str
    ) -> None:
        own, dice = Caller(broker.port, load.tally), random.Random(f"{seed} {name}")
        while not ended.is_set():
            if gate.wait(0.05):
                if gate is load.producing:
                    producers_busy.add(name)
                if gate.is_set():
                    turn(own, dice)
                producers_busy.discard(name)

    def wait_for(condition: Callable[[], bool], patience_seconds: int) -> None:
        def holds() -> bool:
            for actor in actors:
                if actor.done():
                    actor.result()
            if bad := re.search("OutOfMemoryError|Unexpected failure", broker.log()):
                raise AssertionError(f"the log has '{bad[0]}'")
            time.sleep(0.1)
            return condition()

        wait_until(holds, patience_seconds)

    def run_round(dice: random.Random) -> None:
        full_at = load.tally["of them at maxdisk"] + REFUSALS_WHEN_FULL
        load.working.clear()
        wait_for(lambda: load.tally["of them at maxdisk"] >= full_at, DRAIN_PATIENCE_SECONDS)
        if all(b"\nspilled_data:0\r" in caller.call(queue, "INFO") for queue in QUEUES):
            raise AssertionError("maxdisk was met before any data had moved to disk")
        load.working.set()
        until = time.monotonic() + MIXING_SECONDS * dice.uniform(0.5, 1.5) * (4 if seconds else 1)
        wait_for(lambda: time.monotonic() > until, PATIENCE_SECONDS)
        broker.restart()
        load.tally["rounds"] += 1

    for queue in QUEUES:
        # A take's reply may be lost to a kill or an eviction again and again. Its jobs must not
        # fail for that, or they would be cleaned away before any worker has seen them.
        caller.call(queue, "QUEUE.CONFIG", queue, "max-stalls", "NONE")
        set_schedule(caller, queue)
    producers = (load.add_jobs, load.add_jobs, load.push, load.operate, load.stall)
    cast = [(turn, load.producing) for turn in producers]
    cast += [(turn, load.working) for turn in (load.work, load.work, load.pop)]
    with ThreadPoolExecutor(len(cast)) as threads, contextlib.closing(load):
        try:
            actors += [threads.submit(act, *role, str(n)) for n, role in enumerate(cast)]
            load.producing.set()
            dice, deadline = random.Random(seed), time.monotonic() + seconds
            run_round(dice)
            while time.monotonic() < deadline:
                run_round(dice)
            load.producing.clear()
            # An add that is still under way would land after the queues were found empty.
            wait_for(lambda: not producers_busy, PATIENCE_SECONDS)

            def has_ended() -> bool:
                for queue in QUEUES:
                    caller.call(queue, "SCHEDULE.DEL", queue, "tick")
                    caller.call(queue, "QUEUE.CLEAN", queue, "failed")
                return is_drained(caller)

            wait_for(has_ended, DRAIN_PATIENCE_SECONDS)
        finally:
            ended.set()
    if lost := load.acknowledged - load.delivered:
        raise AssertionError(f"{len(lost)} acknowledged jobs were never delivered")
    load.tally["jobs"] = len(load.acknowledged)
    return load.tally


def check(make: Callable[[Path], Broker], seed: int, seconds: float) -> None:
    with tempfile.TemporaryDirectory() as directory:
        broker = make(Path(directory))
        try:
            print(dict(overload(broker, seed, seconds)))

        except BaseException:
            print(broker.log()[-20_000:])
            raise
        finally:
            broker.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster", action="store_true", help="three nodes in place of a server")
    parser.add_argument("--minutes", type=float, default=0, help="by default, one short round")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--heap", default="128m")
    parser.add_argument("--maxdisk", help="by default, a little more than a full heap needs")
    options = parser.parse_args()
    limit = ("--maxdisk", options.maxdisk or ("200mb" if options.cluster else "140mb"))
    heap = f"-Xmx{options.heap}"
    os.environ["JAVA_OPTS"] = heap

    def start_cluster(directory: Path) -> Cluster:
        cluster = Cluster(directory, f"{heap} -XX:TieredStopAtLevel=1", *limit)
        cluster.await_ready()
        return cluster

    def start_server(directory: Path) -> Server:
        return Server(directory, *limit)

    check(start_cluster if options.cluster else start_server, options.seed, options.minutes * 60)


if __name__ == "__main__":
    main()
