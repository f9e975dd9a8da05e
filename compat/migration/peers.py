"""Real Redis and Valkey servers, and the data that a server holds."""

import subprocess
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from millrace import HOST, free_port, wait_until

PEERS = {
    "redis": ["functions", "field-expiry", "redis-8.8"],
    "valkey": ["functions", "field-expiry"],
}


class Peer:
    """redis-server or valkey-server, with a client that returns bytes."""

    def __init__(self, program: str, directory: Path, *arguments: str) -> None:
        self.port = free_port()
        command = [program, "--bind", HOST, "--port", str(self.port), "--dir", str(directory)]
        command += ["--save", "", "--sanitize-dump-payload", "yes"]
        command += ["--repl-diskless-sync-delay", "0", *arguments]
        self._process = subprocess.Popen(command)
        self.client = redis.Redis(HOST, self.port, retry=Retry(NoBackoff(), 0))
        wait_until(self._answers)

    def _answers(self) -> bool:
        assert self._process.poll() is None, "the peer did not start"
        try:
            return bool(self.client.ping())
        except redis.ConnectionError:
            return False

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


def stream_of(client: Any, key: bytes) -> object:
    def shared(facts: list[Any]) -> object:
        """Leaves out internals, and what only one of the servers reports."""
        names = ["name", "length", "entries", "last-generated-id", "max-deleted-entry-id"]
        names += ["entries-added", "last-delivered-id", "entries-read", "pending"]
        names += ["seen-time", "active-time"]
        found = {name.decode(): value for name, value in zip(facts[::2], facts[1::2], strict=True)}
        parts = found.get("groups", found.get("consumers", []))
        return [found.get(name) for name in names], [shared(part) for part in parts]

    return shared(client.execute_command("XINFO", "STREAM", key, "FULL"))


def contents(client: Any) -> dict[bytes, Any]:
    def hash_of(key: bytes) -> object:
        fields = client.hgetall(key)
        return {name: (fields[name], client.hpexpiretime(key, name)) for name in fields}

    readers = {
        b"string": client.get,
        b"list": lambda key: client.lrange(key, 0, -1),
        b"set": client.smembers,
        b"zset": lambda key: client.zrange(key, 0, -1, withscores=True),
        b"hash": hash_of,
        b"stream": lambda key: stream_of(client, key),
    }
    return {
        key: (client.pexpiretime(key), readers[client.type(key)](key)) for key in client.keys("*")
    }
