"""Runs bin/millrace-server for checks that use real clients."""

import contextlib
import random
import socket
import subprocess
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

ROOT = Path(__file__).resolve().parent.parent
HOST = "127.0.0.1"
# How long any wait may last. Only a hung program comes near it.
PATIENCE_SECONDS = 60
# The launcher may have to build its jar first.
START_PATIENCE_SECONDS = 600
# Most runs end before the optimising compiler pays off.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

_port_claims = contextlib.ExitStack()


def wait_until(condition: Callable[[], object], patience_seconds: int = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + patience_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting for {condition.__qualname__}")
        time.sleep(0.005)


def free_port(offsets: Collection[int] = (0,)) -> int:
    """A port that stays free until its server binds it, as do those at the offsets from it.

    They lie below the ports that the system gives out. Every check claims a TCP port by keeping
    the UDP port of that number.
    """
    while True:
        first = random.randrange(10_000, 20_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as claims:
            for offset in offsets:
                address = (HOST, first + offset)
                claims.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(address)
                socket.create_server(address).close()
            _port_claims.push(claims.pop_all())
            return first


def are_gone(pids: Iterable[str]) -> bool:
    command = ["ps", "-o", "stat=", "-p", ",".join(pids)]
    states = subprocess.run(command, capture_output=True, check=False)
    return all(state.startswith(b"Z") for state in states.stdout.split())


def built(name: str) -> Path:
    """A launcher in bin/, with its jar built."""
    program = ROOT / "bin" / name
    subprocess.run([program, "--help"], check=True, stdout=subprocess.DEVNULL)
    return program


def java_programs() -> Callable[[str], list[str]]:
    """Builds compat/programs, and gives the command that runs one of its classes."""
    built("millrace-jobs")
    project = ROOT / "compat/programs"
    subprocess.run(["mvn", "--batch-mode", "--quiet", "--file", project, "compile"], check=True)
    path = f"{project}/target/classes:{(project / 'target/classpath').read_text()}"
    return lambda name: ["java", *QUICK_JVM, "-cp", path, f"dev.millrace.compat.programs.{name}"]


class Server:
    """A server with a data directory of its own. A start takes a new port unless given one."""

    def __init__(self, directory: Path, *arguments: str, home: Path = ROOT) -> None:
        self._home = home
        self.data = directory / "data"
        self._log = directory / "server.log"
        self._arguments = arguments
        self.start()

    def start(self, port: int | None = None) -> None:
        """Returns once the server answers."""
        self.port = port or free_port()
        command = [str(self._home / "bin/millrace-server"), *self._arguments]
        command += ["--port", str(self.port), "--dir", str(self.data)]
        with self._log.open("a") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        try:
            wait_until(self._answers, START_PATIENCE_SECONDS)
        except BaseException:
            self.kill()
            raise

    def _answers(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{self.log()}")
        try:
            with self.client() as client:
                return bool(client.ping())
        except redis.ConnectionError as refusal:
            return isinstance(refusal, redis.AuthenticationError)

    def terminate(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self._process.terminate()
        return self._process.wait(PATIENCE_SECONDS)

    def restart(self) -> None:
        """Kills it, and starts it again on its port."""
        self.kill()
        self.start(self.port)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    @property
    def pid(self) -> int:
        return self._process.pid

    def log(self) -> str:
        return self._log.read_text()

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}"

    def client(self, **options: Any) -> redis.Redis:
        """A redis-py client that returns text, and never sends a command twice."""
        return redis.Redis(
            HOST,
            self.port,
            decode_responses=True,
            socket_timeout=PATIENCE_SECONDS,
            retry=Retry(NoBackoff(), 0),
            **options,
        )

    def cli_command(self, *arguments: str) -> list[str]:
        return ["redis-cli", "-h", HOST, "-p", str(self.port), *arguments]

    def cli(self, *arguments: str, stdin: str = "") -> list[str]:
        """Runs redis-cli, and returns the lines that it printed."""
        command = self.cli_command(*arguments)
        output = subprocess.check_output(command, input=stdin, text=True, timeout=PATIENCE_SECONDS)
        return output.splitlines()
