"""The fixture that the checks of migration share."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
import redis
from peers import Peer


@pytest.fixture
def start_peer() -> Iterator[Callable[..., redis.Redis]]:
    """Starts redis-server or valkey-server in a directory, and gives a client that returns bytes."""
    started: list[Peer] = []

    def start(program: str, directory: Path, *arguments: str) -> redis.Redis:
        started.append(Peer(program, directory, *arguments))
        return started[-1].client

    yield start
    for each in started:
        each.kill()
