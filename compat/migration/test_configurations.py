"""Starts Millrace on the configurations that Redis and Valkey run with."""

import subprocess

import pytest
import redis
from peers import PEERS

from millrace import HOST, free_port, wait_until


@pytest.mark.parametrize("name", PEERS)
def test_every_setting_of_a_peer_and_its_rewritten_file(name, start_server, tmp_path):
    file = tmp_path / "redis.conf"
    file.write_text(
        f"bind {HOST}\nlist-max-ziplist-entries 512\nuser app on >pw ~a:* +get +select\n"
    )
    port = free_port()
    command = [f"{name}-server", file, "--port", str(port), "--dir", tmp_path, "--databases", "50"]
    with subprocess.Popen(command) as process:
        try:
            peer = redis.Redis(HOST, port, decode_responses=True)
            wait_until(lambda: subprocess.call(["redis-cli", "-p", str(port), "PING"]) == 0)
            peer.config_set("slowlog-max-len", 7)
            peer.config_rewrite()
            settings = peer.config_get("*")
        finally:
            process.kill()
    defaults = tmp_path / "all.conf"
    defaults.write_text("".join(f'{key} "{value}"\n' for key, value in settings.items()))

    server = start_server("--include", str(defaults), "--include", str(file))
    assert server.client(db=49).set("a:1", "v")
    assert server.client(db=49, username="app", password="pw").get("a:1") == "v"
    assert server.client().config_get("slowlog-max-len") == {"slowlog-max-len": "7"}


def test_a_charts_files_and_flags_under_systemd(start_server, tmp_path, monkeypatch):
    common, primary = tmp_path / "redis.conf", tmp_path / "master.conf"
    common.write_text('loadmodule /modules/redisearch.so\nappendonly yes\nsave ""')
    primary.write_text('dir /data\nrename-command FLUSHDB ""\nrename-command FLUSHALL ""')
    # A stand-in for systemd-notify, which a machine without systemd lacks.
    notifier = tmp_path / "systemd-notify"
    notifier.write_text('#!/bin/sh\necho "$@" >"$NOTIFY_SOCKET"\n')
    notifier.chmod(0o755)
    notified = tmp_path / "notified"
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("NOTIFY_SOCKET", str(notified))

    server = start_server(
        *("--requirepass", "pw", "--masterauth", "pw", "--supervised", "auto"),
        *("--include", str(common), "--include", str(primary)),
    )
    wait_until(lambda: notified.exists() and "--ready" in notified.read_text())
    client = server.client(password="pw")
    assert client.info("server")["process_supervised"] == "systemd"
    with pytest.raises(redis.ResponseError, match="unknown command"):
        client.flushall()
    assert "redisearch.so" in server.log()


def test_a_memory_only_server_saves_what_a_peer_with_an_aof_keeps(
    start_server, start_peer, tmp_path
):
    server = start_server("--appendonly", "no", "--save", "", directory=tmp_path)
    server.client().set("moved", "here")
    server.cli("SHUTDOWN", "SAVE")
    for name in PEERS:
        # These are the steps of "Give an export to Redis" in docs/migration.md.
        directory = tmp_path / name
        directory.mkdir()
        (directory / "dump.rdb").write_bytes((server.data / "dump.rdb").read_bytes())
        peer = start_peer(f"{name}-server", directory, "--appendonly", "yes", "--appendonly", "no")
        peer.config_set("appendonly", "yes")
        done = {
            "aof_rewrite_in_progress": 0,
            "aof_rewrite_scheduled": 0,
            "aof_last_bgrewrite_status": "ok",
        }
        wait_until(lambda peer=peer, done=done: done.items() <= peer.info("persistence").items())
        peer.shutdown(nosave=True)
        assert (
            start_peer(f"{name}-server", directory, "--appendonly", "yes").get("moved") == b"here"
        )
