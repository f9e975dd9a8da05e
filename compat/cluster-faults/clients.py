"""The clients, and what they record. Each prefers one node, so a deposed leader keeps its own."""

import itertools
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from wire import Address, Refused, Unanswered, Wire

from cluster import Shard

# The verifier's search is exponential, so clients move on to a new key after this many.
OPERATIONS_PER_KEY = 30
UNKNOWN = "?"


@dataclass(frozen=True)
class Operation:
    client: str
    start: int
    end: int
    result: str
    method: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        fields = self.client, self.start, self.end, self.result, self.method, *self.arguments
        return " ".join(map(str, fields))


@dataclass(frozen=True)
class Method:
    """A method of the checker's model, as a command."""

    name: str
    command: str
    parse: Callable[[Any], str] = lambda reply: reply or "nil"


# The first of each only reads.
KINDS = {
    "register": [
        Method("read", "GET {key}"),
        Method("write", "SET {key} {value}"),
        Method("swap", "SET {key} {value} GET"),
        Method("cas", "SET {key} {value} IFEQ {expected}"),
    ],
    "list": [
        Method("size", "LLEN {key}"),
        Method("push", "RPUSH {key} {value}", lambda _: "OK"),
        Method("pop", "LPOP {key}"),
    ],
    "jobs": [
        Method("size", "QUEUE.COUNTS {key}", lambda reply: reply[reply.index("waiting") + 1]),
        Method("push", "JOB.ADD {key} {value}", lambda _: "OK"),
        Method("pop", "JOB.TAKE {key} LEASE 86400000", lambda jobs: jobs[0][3] if jobs else "nil"),
    ],
}


class Subject:
    """A series of keys of one kind on one shard, with the history of each."""

    def __init__(self, shard: Shard, kind: str) -> None:
        self.histories: dict[str, list[Operation]] = defaultdict(list)
        self._kind = kind
        self._prefix = f"{shard.tag}{kind}"
        self._lock = threading.Lock()
        self._number = 0
        self._values = itertools.count()

    def work(self, home: Address, seed: float, stop: threading.Event) -> None:
        dice, wire = random.Random(seed), Wire(1)
        reading, *writing = KINDS[self._kind]
        seen, spoilt_key = "nil", None
        while not stop.wait(dice.uniform(0, 0.06)):
            key = self._current_key()
            # One unanswered write for each client and key keeps the search small.
            method = reading if key == spoilt_key else dice.choice([reading, *writing])
            value = f"v{next(self._values)}"
            words = method.command.format(key=key, value=value, expected=seen).split()
            arguments = (seen,) * ("{expected}" in method.command)
            arguments += (value,) * ("{value}" in method.command)
            start = time.monotonic_ns()
            try:
                result = method.parse(_follow(wire, home, words))
            except Refused:
                continue
            except Unanswered:
                if method is reading:
                    continue
                result, spoilt_key = UNKNOWN, key
            end = time.monotonic_ns()
            seen = result if method is reading else value
            with self._lock:
                self.histories[key].append(
                    Operation(home.host, start, end, result, method.name, arguments)
                )

    def _current_key(self) -> str:
        with self._lock:
            if len(self.histories.get(f"{self._prefix}{self._number}", [])) >= OPERATIONS_PER_KEY:
                self._number += 1
            return f"{self._prefix}{self._number}"


def _follow(wire: Wire, home: Address, words: list[str]) -> Any:
    try:
        return wire.call(home, *words)
    except Refused as refusal:
        target = refusal.redirection()
        if target is None:
            raise
        return wire.call(target, *words)


@dataclass(frozen=True)
class Write:
    value: str
    host: str
    start: float
    end: float
    outcome: Literal["acknowledged", "refused", "unanswered"]
    error: str = ""


class Ledger:
    """One list on a shard, to which each replica is asked to append every 50 ms."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.key = f"{shard.tag}ledger"
        self.writes: list[Write] = []

    def work(self, replica: Address, stop: threading.Event) -> None:
        wire = Wire(3)
        numbers = itertools.count()
        while not stop.wait(0.05):
            value, start = f"{replica.host}-{next(numbers)}", time.monotonic()
            try:
                wire.call(replica, "RPUSH", self.key, value)
                write = Write(value, replica.host, start, time.monotonic(), "acknowledged")
            except Refused as error:
                write = Write(value, replica.host, start, time.monotonic(), "refused", str(error))
            except Unanswered:
                write = Write(value, replica.host, start, time.monotonic(), "unanswered")
            self.writes.append(write)
