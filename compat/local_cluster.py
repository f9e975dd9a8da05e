"""Runs bin/millrace-cluster local, and programs that keep it under load."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from redis.crc import key_slot

from millrace import (
    HOST,
    PATIENCE_SECONDS,
    QUICK_JVM,
    ROOT,
    START_PATIENCE_SECONDS,
    are_gone,
    free_port,
    wait_until,
)

LAUNCHER = ROOT / "bin/millrace-cluster"
SLOTS = 16_384
TLS_OFFSET = 10
BUS_OFFSET = 10_000
NO_ANSWER = 5
QUICK_ENVIRONMENT = os.environ | {"JAVA_OPTS": " ".join(QUICK_JVM)}


def free_node_ports(nodes: int = 3) -> int:
    """The first of them. A node passes over those for its further replicas that are in use."""
    return free_port([node + kind for node in range(nodes) for kind in (0, TLS_OFFSET, BUS_OFFSET)])


def slot_of(key: str) -> int:
    return key_slot(key.encode())


def cli(port: int, *arguments: str | Path, stdin: str = "") -> list[str]:
    """Runs redis-cli -c, and returns the lines that it printed.

    A slow machine can bring about an election at any time. So the command is sent again if it is
    turned away or unanswered, and must be harmless twice.
    """
    command = ["redis-cli", "-c", "-h", HOST, "-p", str(port), *map(str, arguments)]
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        run = subprocess.run(
            command,
            input=stdin,
            stdout=subprocess.PIPE,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        if run.returncode == 0 and not run.stdout.startswith(("CLUSTERDOWN", "TRYAGAIN")):
            return run.stdout.splitlines()
        if time.monotonic() > deadline:
            raise TimeoutError(f"{command} still fails: {run.stdout}")
        time.sleep(0.1)


class Program:
    """A process that prints lines which begin with a client's name and a verdict."""

    def __init__(self, log: Path, *command: str | Path, java_options: str = "") -> None:
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=QUICK_ENVIRONMENT | ({"JAVA_OPTS": java_options} if java_options else {}),
                start_new_session=True,
            )

    def output(self) -> str:
        return self._log.read_text()

    def running_output(self) -> str:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self._log.stem} has ended:\n{self.output()}")
        return self.output()

    def finish(self) -> int:
        """Ends its input, and returns its exit status."""
        self.process.communicate(timeout=PATIENCE_SECONDS)
        return self.process.returncode

    def kill(self) -> None:
        """Ends it, with the processes that it has started."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


class ClusterView:
    """A cluster as clients see it through one port."""

    def __init__(self, port: int) -> None:
        self.port = port

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}"

    def cli(self, *arguments: str, port: int | None = None, stdin: str = "") -> list[str]:
        return cli(port or self.port, *arguments, stdin=stdin)

    def _shards(self) -> Any:
        return json.loads(self.cli("--json", "CLUSTER", "SHARDS")[0])

    def shard_of_each_slot(self) -> list[frozenset[str]]:
        """A shard is known by the ids of its replicas."""
        shards: list[frozenset[str]] = [frozenset()] * SLOTS
        for shard in self._shards():
            ids = frozenset(replica["id"] for replica in shard["nodes"])
            for first, last in zip(shard["slots"][::2], shard["slots"][1::2], strict=True):
                shards[first : last + 1] = [ids] * (last - first + 1)
        return shards

    def counts_of(self, queue: str) -> Counter[str]:
        """Over all partitions, as a client in another language would find them."""
        total: Counter[str] = Counter()
        for key in filter(None, self.cli("QUEUE.PARTITIONS", queue)):
            words = self.cli("QUEUE.INFO", key) + self.cli("QUEUE.COUNTS", key)
            pairs = zip(words[::2], words[1::2], strict=True)
            total.update({name: int(n) for name, n in pairs if n})
        return total


class Cluster(ClusterView):
    """Three nodes, on the port and the two after it."""

    def __init__(self, directory: Path, java_options: str = "", *directives: str) -> None:
        super().__init__(free_node_ports())
        self._data = directory / "data"
        self._java_options = java_options
        self._directives = directives
        self._earlier_log = ""
        self._start()

    def _start(self) -> None:
        command = [str(LAUNCHER), "local", "--port", str(self.port), "--dir", str(self._data)]
        log = self._data.with_name("cluster.log")
        self.program = Program(log, *command, *self._directives, java_options=self._java_options)

    def restart(self) -> None:
        """Kills every node, and starts them again."""
        pids = self._pids().values()
        self.kill()
        wait_until(lambda: are_gone(pids))
        self._earlier_log = self.log()
        self._start()
        self.await_ready()

    def kill(self) -> None:
        self.program.kill()

    def log(self) -> str:
        return self._earlier_log + self.program.output()

    def await_ready(self) -> None:
        wait_until(lambda: "Try:" in self.program.running_output(), START_PATIENCE_SECONDS)

    def add_shard(self) -> None:
        """An election among the keepers may leave the command unanswered, recorded or not."""
        before = len(self._shards())

        def is_recorded() -> bool:
            command = [str(LAUNCHER), "add-shard", "--dir", str(self._data)]
            status = subprocess.call(command, env=QUICK_ENVIRONMENT, timeout=2 * PATIENCE_SECONDS)
            if status not in (0, NO_ANSWER):
                raise subprocess.CalledProcessError(status, command)
            return status == 0 or len(self._shards()) > before

        wait_until(is_recorded)

    def await_copies(self) -> None:
        """Waits until every replica has all the writes so far."""
        shards = self.shard_of_each_slot()
        for key in {shards[slot_of(f"probe{n}")]: f"probe{n}" for n in range(200)}.values():
            wait_until(partial(self._is_copied, key))

    def _is_copied(self, key: str) -> bool:
        return self.cli(stdin=f"SET {key} 1\nDEL {key}\nWAIT 2 1000\n")[-1] == "2"

    def kill_node(self, port: int) -> None:
        os.kill(int(self._pids()[str(port)]), signal.SIGKILL)

    def _pids(self) -> dict[str, str]:
        return dict(re.findall(r"(\d+) \(pid (\d+)\)", self.program.output()))
