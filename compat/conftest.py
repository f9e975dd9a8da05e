"""The fixtures that every pytest check under compat/ shares."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from millrace import Server, built, java_programs


def pytest_configure() -> None:
    # A shell starts a background job with SIGINT ignored, and the programs under test would inherit
    # that. They do not inherit a handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--backlog-mb", type=int, help="Sidekiq's backlog, on a 256 MB heap")
    parser.addoption("--crash-rounds", type=int, default=3, help="kills for each sync policy")
    parser.addoption("--kill-jobs", type=int, default=10_000, help="jobs in the kill test")
    parser.addoption("--kills", type=int, default=5, help="kills in the kill test")
    parser.addoption("--kill-seed", type=int, default=1, help="chooses the kill test's victims")


@pytest.fixture(scope="session")
def jobs_launcher() -> Path:
    """bin/millrace-jobs, with its jar built."""
    return built("millrace-jobs")


@pytest.fixture(scope="session")
def java() -> Callable[[str], list[str]]:
    return java_programs()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    server = Server(tmp_path_factory.mktemp("shared"))
    yield server
    server.kill()


@pytest.fixture
def server(shared_server: Server) -> Server:
    """A server with default settings and no keys. Checks take turns on it, so leave it running."""
    with shared_server.client() as client:
        # The server may not have noticed yet that the last check's consumers are dead.
        client.client_kill_filter(skipme=True)
        client.flushall()
        client.config_set("notify-keyspace-events", "")
    return shared_server


@pytest.fixture
def start_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Server]]:
    """Starts a server for this check alone, with the given arguments."""
    started: list[Server] = []

    def start(*arguments: str, directory: Path | None = None) -> Server:
        started.append(Server(directory or tmp_path_factory.mktemp("server"), *arguments))
        return started[-1]

    yield start
    for each in started:
        each.kill()


@pytest.fixture
def spawn(server: Server, tmp_path: Path) -> Iterator[Callable[..., subprocess.Popen[str]]]:
    """Starts a program that finds the server in REDIS_URL, and ends it with its children."""
    started: list[subprocess.Popen[str]] = []

    def start(
        *command: str | Path, cwd: Path = tmp_path, stdout: int | None = None
    ) -> subprocess.Popen[str]:
        env = os.environ | {"REDIS_URL": server.url}
        started.append(
            subprocess.Popen(
                command, cwd=cwd, env=env, stdout=stdout, text=True, start_new_session=True
            )
        )
        return started[-1]

    yield start
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
