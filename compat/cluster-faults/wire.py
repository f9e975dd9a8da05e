"""A client that sends each command once, and says whether a failed one may have run."""

import socket
from typing import Any, BinaryIO, NamedTuple

# After these errors a command has had no effect. Any other error fails the run.
REFUSALS = ("MOVED", "CLUSTERDOWN", "TRYAGAIN", "READONLY")


class Address(NamedTuple):
    host: str
    port: int


class Refused(Exception):
    """The command did not run."""

    def redirection(self) -> Address | None:
        words = str(self).split()
        if words[0] != "MOVED":
            return None
        host, port = words[2].split(":")
        return Address(host, int(port))


class Unanswered(Exception):
    """The command may or may not have run."""


class Wire:
    """One thread's connections."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience = patience_seconds
        self._open: dict[Address, tuple[socket.socket, BinaryIO]] = {}

    def call(self, address: Address, *words: str) -> Any:
        if address not in self._open:
            try:
                link = socket.create_connection(address, self._patience)
            except OSError as error:
                raise Refused(f"UNREACHABLE {error}") from error
            self._open[address] = link, link.makefile("rb")
        link, replies = self._open[address]
        try:
            link.sendall((" ".join(words) + "\r\n").encode())
            return _read(replies)
        except OSError as error:
            del self._open[address]
            replies.close()
            link.close()
            raise Unanswered from error


def _read(replies: BinaryIO) -> Any:
    line = replies.readline().decode()
    if not line.endswith("\r\n"):
        raise ConnectionResetError
    kind, text = line[0], line[1:-2]
    if kind == "-":
        raise Refused(text) if text.startswith(REFUSALS) else RuntimeError(text)
    if kind in "+:":
        return text
    if text == "-1":
        return None
    if kind == "*":
        return [_read(replies) for _ in range(int(text))]
    bulk = replies.read(int(text) + 2)
    if len(bulk) < int(text) + 2:
        raise ConnectionResetError
    return bulk[:-2].decode()
