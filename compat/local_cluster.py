"""Runs bin/millrace-cluster local, and programs that keep it under load."""

import contextlib
import json
import os
import random
import re
import signal
import socket
import subprocess
from pathlib import Path

from millrace import HOST, PATIENCE_SECONDS, ROOT, START_PATIENCE_SECONDS, wait_until

LAUNCHER = ROOT / "bin/millrace-cluster"
SLOTS = 16_384
# The run is mostly start-up, which the optimising compiler only slows.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
QUICK_ENVIRONMENT = os.environ | {"JAVA_OPTS": " ".join(QUICK_JVM)}


def three_free_ports() -> int:
    """The first of them. They lie below the ports that the system gives to connections."""
    while True:
        first = random.randrange(10_000, 20_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as probes:
            for port in range(first, first + 3):
                probes.enter_context(socket.create_server((HOST, port)))
            return first


class Program:
    """A process that prints lines which begin with a client's name and a verdict."""

    def __init__(self, log: Path, *command: str | Path) -> None:
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=QUICK_ENVIRONMENT,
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


class Cluster:
    """Three nodes, on the port and the two after it."""

    def __init__(self, directory: Path) -> None:
        self.port = three_free_ports()
        self.url = f"redis://{HOST}:{self.port}"
        self._data = directory / "data"
        options = ["--port", str(self.port), "--dir", str(self._data)]
        self.program = Program(directory / "cluster.log", LAUNCHER, "local", *options)

    def await_ready(self) -> None:
        wait_until(lambda: "Try:" in self.program.running_output(), START_PATIENCE_SECONDS)

    def manage(self, *arguments: str) -> None:
        command = [str(LAUNCHER), *arguments, "--dir", str(self._data)]
        subprocess.run(command, env=QUICK_ENVIRONMENT, check=True, timeout=2 * PATIENCE_SECONDS)

    def kill_node(self, port: int) -> None:
        pids = dict(re.findall(r"(\d+) \(pid (\d+)\)", self.program.output()))
        os.kill(int(pids[str(port)]), signal.SIGKILL)

    def cli(self, *arguments: str, port: int | None = None, stdin: str = "") -> list[str]:
        """Runs redis-cli -c, and returns the lines that it printed."""
        command = ["redis-cli", "-c", "-h", HOST, "-p", str(port or self.port), *arguments]
        output = subprocess.check_output(command, input=stdin, text=True, timeout=PATIENCE_SECONDS)
        return output.splitlines()

    def shard_of_each_slot(self) -> list[frozenset[str]]:
        """A shard is known by the ids of its replicas."""
        shards: list[frozenset[str]] = [frozenset()] * SLOTS
        for shard in json.loads(self.cli("--json", "CLUSTER", "SHARDS")[0]):
            ids = frozenset(replica["id"] for replica in shard["nodes"])
            for first, last in zip(shard["slots"][::2], shard["slots"][1::2], strict=True):
                shards[first : last + 1] = [ids] * (last - first + 1)
        return shards
