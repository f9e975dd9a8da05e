import contextlib
import socket
import subprocess

import pytest
import redis

from millrace import HOST, PATIENCE_SECONDS, ROOT, wait_until


@pytest.mark.parametrize("method", ["POST", "GET", "PUT", "OPTIONS"])
def test_an_http_request_runs_nothing(server, method):
    body = "SET planted 1\r\n*3\r\n$3\r\nSET\r\n$7\r\nplanted\r\n$1\r\n2\r\n"
    head = f"{method} / HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection((HOST, server.port), PATIENCE_SECONDS) as connection:
        connection.sendall((head + body).encode())
        with contextlib.suppress(ConnectionResetError):
            while connection.recv(4096):
                pass  # The server must be the one to close.
    assert server.client().dbsize() == 0


@pytest.mark.parametrize("arguments", [(), ("--appendfsync", "no")], ids=["default", "no"])
def test_sigterm_is_clean_and_keeps_the_data(start_server, arguments):
    server = start_server(*arguments)
    client = server.client()
    client.rpush("list", "a", "b")
    client.set("expiring", "value", exat=4102444800)
    server.client(db=3).set("elsewhere", "kept")
    blocked = client.connection_pool.get_connection()
    blocked.send_command("BLPOP", "nothing", 0)
    wait_until(lambda: client.info("clients")["blocked_clients"] == 1)

    assert server.terminate() == 0
    with pytest.raises(redis.ConnectionError):
        blocked.read_response()

    server.start()
    client = server.client()
    assert client.lrange("list", 0, -1) == ["a", "b"]
    assert client.expiretime("expiring") == 4102444800
    assert server.client(db=3).get("elsewhere") == "kept"
    assert not [word for word in ("Exception", "ERROR", "WARN ") if word in server.log()]


def check_data(*arguments):
    command = [ROOT / "bin/millrace-server", "--check-data", *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )


def test_a_damaged_directory_is_refused_then_salvaged(start_server, tmp_path):
    server = start_server()
    for element in ("first", "second", "third"):
        server.client().rpush("list", element)
    assert "in use by a broker in another process" in check_data(server.data).stderr
    assert server.terminate() == 0
    (segment,) = server.data.glob("*/segment-*/*.cq4")
    segment.write_bytes(segment.read_bytes().replace(b"second", b"Second"))

    with pytest.raises(RuntimeError, match=r"no valid record at byte \d+.*--salvage-to"):
        server.start()
    check = check_data(server.data)
    assert check.returncode == 4
    assert "A salvage would lose the newest writes: records 2 to 3" in check.stdout
    assert check_data(server.data, "--salvage-to", tmp_path / "salvaged").returncode == 0
    server.data = tmp_path / "salvaged"
    server.start()
    assert server.client().lrange("list", 0, -1) == ["first"]


def test_the_documented_backup_restores(start_server, tmp_path):
    manual = (ROOT / "docs/operations.md").read_text()
    (backup,) = [block for block in manual.split("```") if block.startswith("sh\nredis-cli")]
    server = start_server("--maxmemory", "1mb")
    server.client().set("saved", "yes")
    for _ in range(30):
        server.client().rpush("backlog", "x" * 100_000)
    script = backup.removeprefix("sh\n").replace("redis-cli", " ".join(server.cli_command()))
    script = script.replace("/var/lib/millrace", str(server.data))
    script = script.replace("/backup", str(tmp_path))
    script = script.replace("millrace-server", str(ROOT / "bin/millrace-server"))
    assert "is sound" in subprocess.check_output(["bash", "-ec", script], text=True)
    server.kill()
    server.data = tmp_path / "monday"
    server.start()
    assert server.client().get("saved") == "yes"
    assert server.client().info("memory")["spilled_data"] > 0
    assert server.client().lrange("backlog", 0, -1) == ["x" * 100_000] * 30
