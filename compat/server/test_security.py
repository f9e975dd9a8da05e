"""TLS, Unix sockets and users, as operators set them up and stock clients meet them."""

import socket
import stat
import subprocess
from pathlib import Path

import pytest
import redis

from millrace import HOST, free_port


def test_stock_clients_connect_by_tls_and_unix_socket(start_server, tmp_path):
    key, certificate, unix = (str(tmp_path / name) for name in ("key", "crt", "s"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    subprocess.run(
        [*request.split(), f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    port = free_port()
    server = start_server(
        *("--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key),
        *("--tls-ca-cert-file", certificate, "--unixsocket", unix, "--unixsocketperm", "770"),
        *("--requirepass", "hush", "--loglevel", "debug"),
    )
    files = {"ssl_ca_certs": certificate, "ssl_certfile": certificate, "ssl_keyfile": key}
    with redis.Redis(HOST, port, password="hush", ssl=True, **files) as client:
        client.set("k", "v")
    with redis.Redis(unix_socket_path=unix, password="hush") as client:
        assert client.get("k") == b"v"
    by_tls = ["-h", HOST, "-p", str(port), "--tls", "--cacert", certificate]
    for way in (["-s", unix], [*by_tls, "--cert", certificate, "--key", key]):
        command = ["redis-cli", *way, "--no-auth-warning", "-a", "hush", "GET", "k"]
        assert subprocess.check_output(command, timeout=60) == b"v\n"
    assert stat.S_IMODE(Path(unix).stat().st_mode) == 0o770

    with socket.create_connection((HOST, port)) as plain:
        plain.sendall(b"AUTH hush\r\n")
        plain.recv(100)
    assert server.terminate() == 0
    assert "does not speak TLS" in server.log()
    assert "hush" not in server.log()
    assert b"hush".hex() not in server.log()
    for path in (server.data, *server.data.rglob("*")):
        assert path.stat().st_mode & 0o077 == 0, path


def test_users_outlast_a_restart_only_once_rewritten(start_server, tmp_path):
    config = tmp_path / "redis.conf"
    config.write_text('enable-protected-configs local\nuser ann on ">two words" +acl\n')
    server = start_server(str(config))
    server.cli("ACL", "SETUSER", "bob", "on", ">hush", "+acl", "(+get ~it's)")
    server.cli("CONFIG", "REWRITE")
    users = server.cli("ACL", "LIST")
    server.cli("ACL", "SETUSER", "eve", "on", ">hush", "+acl")
    server.terminate()
    server.start()
    assert server.cli("ACL", "LIST") == users
    assert "hush" not in config.read_text()
    assert server.client(username="ann", password="two words").acl_whoami() == "ann"
    with pytest.raises(redis.AuthenticationError):
        server.client(username="eve", password="hush").acl_whoami()
