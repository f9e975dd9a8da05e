"""Three nodes, each in a network namespace of its own, on a bridge where the clients are."""

import itertools
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wire import Address, Refused, Unanswered, Wire

PORT = 7000
NOBODY = "02:00:00:00:00:ff"
PATIENCE_SECONDS = 90


def ip(arguments: str, *prefix: str) -> None:
    subprocess.run([*prefix, "ip", *arguments.split()], check=True)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with suppress(Refused, Unanswered):
            if condition():
                return
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting for {condition.__qualname__}")
        time.sleep(0.2)


class Node:
    def __init__(self, number: int, program: str, directory: Path, directives: list[str]) -> None:
        self.host = f"192.0.2.{10 + number}"
        self.mac = f"02:00:00:00:00:{10 + number}"
        self._log = directory / f"node{number}.log"
        self._command = [program, "node", "--bind", self.host, "--port", str(PORT), *directives]
        self._command += ["--protected-mode", "no", "--dir", str(directory / f"node{number}")]
        self._command += ["--cluster-key-file", str(directory / "cluster.key")]
        # It keeps the namespace alive while the node is dead.
        holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec sleep infinity"], stdout=subprocess.PIPE
        )
        assert holder.stdout
        holder.stdout.readline()
        self._inside = ["nsenter", "--net", "--target", str(holder.pid)]
        ip(f"link add to{number} type veth peer name eth0 address {self.mac} netns {holder.pid}")
        ip(f"link set to{number} master bridge0 up")
        for step in (f"address add {self.host}/24 dev eth0", "link set eth0 up", "link set lo up"):
            ip(step, *self._inside)
        self.start()

    def start(self) -> None:
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self._inside + self._command, stdout=log, stderr=log)

    def has_started(self) -> bool:
        return "listens for other nodes" in self._log.read_text()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def pause(self) -> None:
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED)

    def resume(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def let_write(self, allowed: bool) -> None:
        limit = resource.RLIM_INFINITY if allowed else 0
        resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def reach(self, other: "Node", reachable: bool) -> None:
        """Packets to a wrong hardware address vanish without an error, as in a real partition."""
        mac = other.mac if reachable else NOBODY
        ip(f"neighbour replace {other.host} lladdr {mac} dev eth0", *self._inside)


@dataclass(frozen=True)
class Shard:
    tag: str
    replicas: tuple[Address, ...]


class Cluster:
    def __init__(self, program: str, directory: Path, directives: list[str]) -> None:
        ip("link add bridge0 type bridge")
        ip("address add 192.0.2.1/24 dev bridge0")
        ip("link set bridge0 up")
        key = str(directory / "cluster.key")
        subprocess.run([program, "new-key", key], check=True)
        self.nodes = [Node(number, program, directory, directives) for number in range(3)]
        self.wire = Wire(5)
        for node in self.nodes:
            wait_until(node.has_started)
        names = [f"{node.host}:{PORT}" for node in self.nodes]
        create = [program, "create", "--key-file", key, "--timeout", str(PATIENCE_SECONDS), *names]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
        self.shards = self._find_shards()
        wait_until(self.is_whole)

    def leader_of(self, shard: Shard) -> Node:
        host = next(at.host for at in shard.replicas if self.wire.call(at, "ROLE")[0] == "master")
        return next(node for node in self.nodes if node.host == host)

    def is_whole(self) -> bool:
        """Whether every node leads one shard, and every follower is close behind."""
        leaders = set()
        for address in itertools.chain.from_iterable(shard.replicas for shard in self.shards):
            role = self.wire.call(address, "ROLE")
            if role[0] == "master" and sum(int(role[1]) - int(f[2]) < 50 for f in role[2]) == 2:
                leaders.add(address.host)
        return len(leaders) == len(self.nodes)

    def link(self, first: Node, second: Node, up: bool) -> None:
        first.reach(second, up)
        second.reach(first, up)

    def _find_shards(self) -> list[Shard]:
        seed = Address(self.nodes[0].host, PORT)
        ranges = self.wire.call(seed, "CLUSTER", "SLOTS")
        tags: dict[tuple[Address, ...], str] = {}
        for tag in map(str, range(100)):
            slot = int(self.wire.call(seed, "CLUSTER", "KEYSLOT", tag))
            members = next(r[2:] for r in ranges if int(r[0]) <= slot <= int(r[1]))
            tags.setdefault(tuple(sorted(Address(m[0], int(m[1])) for m in members)), tag)
        assert [len(replicas) for replicas in tags] == [3, 3, 3], tags
        return [Shard("{" + tag + "}", replicas) for replicas, tag in tags.items()]
