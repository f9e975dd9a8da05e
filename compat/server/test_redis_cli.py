import os
import pty
import re
import select
import subprocess
import termios

import pytest

from millrace import PATIENCE_SECONDS


class Terminal:
    def __init__(self, command, home):
        self.screen, program_side = pty.openpty()
        termios.tcsetwinsize(self.screen, (50, 250))
        self.process = subprocess.Popen(
            command,
            stdin=program_side,
            stdout=program_side,
            stderr=program_side,
            env={"PATH": os.environ["PATH"], "TERM": "xterm", "HOME": str(home)},
        )
        os.close(program_side)
        self.prompt = f":{command[command.index('-p') + 1]}> "
        self.read_until(re.escape(self.prompt))

    def type(self, keys, until):
        os.write(self.screen, keys.encode())
        return self.read_until(until)

    def enter(self, line):
        """Returns what is shown between the line and the next prompt."""
        shown = self.type(line + "\r", until=r"(?s)\n.*" + re.escape(self.prompt))
        return shown[shown.index("\n") : shown.rindex("\n")].strip()

    def read_until(self, pattern):
        received = b""
        while True:
            shown = re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\r", "", received.decode(errors="replace"))
            if re.search(pattern, shown):
                return shown
            assert select.select([self.screen], [], [], PATIENCE_SECONDS)[0], f"stuck at {shown!r}"
            received += os.read(self.screen, 65536)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)


@pytest.fixture(params=["-2", "-3"])
def terminal(request, server, tmp_path):
    terminal = Terminal(server.cli_command(request.param), home=tmp_path)
    yield terminal
    terminal.close()


def test_commands_run_at_the_prompt(terminal):
    assert terminal.enter('set greeting "hello there"') == "OK"
    assert terminal.enter("get greeting") == '"hello there"'
    assert terminal.enter("lpush greeting x").startswith("(error) WRONGTYPE")


def test_hints_follow_what_is_typed(terminal):
    assert "LPUSH key element [element ...]" in terminal.type("LPUSH ", until=r"\.\.\.\]")
    assert "LPUSH q element [element ...]" in terminal.type("q ", until=r"q element.*\]")


def test_help_describes_a_command(terminal):
    shown = terminal.enter("HELP SET")
    assert re.search(r"SET key value \[NX\|XX.*KEEPTTL\]", shown)
    assert "group: string" in shown


def test_help_knows_commands_that_redis_lacks(terminal):
    assert "JOB.ADD queue payload" in terminal.enter("HELP JOB.ADD")


def test_pipe_loads_in_bulk(server):
    requests = "".join(
        f"*3\r\n$5\r\nRPUSH\r\n$4\r\nbulk\r\n${len(str(n))}\r\n{n}\r\n" for n in range(50_000)
    )
    report = server.cli("--pipe", stdin=requests + "SET inline too\r\n")
    assert report[-1] == "errors: 0, replies: 50001"
    assert server.client().lrange("bulk", 0, -1) == [str(n) for n in range(50_000)]
    assert server.cli("GET", "inline") == ["too"]


def test_scan_lists_matching_keys(server):
    wanted = {f"task:{n}:status" for n in range(2000)}
    others = {f"task:{n}:result" for n in range(2000)}
    server.client().mset(dict.fromkeys(wanted | others, "x"))
    assert set(server.cli("--scan", "--pattern", "task:*:status")) == wanted
    assert set(server.cli("--scan")) == wanted | others
