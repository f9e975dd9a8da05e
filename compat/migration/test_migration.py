"""Moves data between Millrace and real Redis and Valkey."""

import os
import socket
import subprocess

import pytest
import redis
from peers import PEERS, contents
from sample import fill

from millrace import HOST, PATIENCE_SECONDS, ROOT, free_port, wait_until


@pytest.fixture
def millrace(server):
    """The shared server, through a client that returns bytes."""
    with redis.Redis(HOST, server.port) as client:
        yield client
        client.function_flush()
        client.config_set("rdb-export-format", "redis", "rdb-export-omit-queues", "no")


def copy_keys(source, target):
    for key in source.keys("*"):
        deadline = max(0, source.pexpiretime(key))
        target.restore(key, deadline, source.dump(key), replace=True, absttl=True)
    target.function_restore(source.function_dump(), "FLUSH")


def export(server, file, option="--rdb"):
    command = server.cli_command(option, str(file))
    return subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=PATIENCE_SECONDS
    )


@pytest.mark.parametrize("name", PEERS)
def test_payloads_go_both_ways(name, millrace, start_peer, tmp_path):
    peer = start_peer(f"{name}-server", tmp_path)
    fill(peer, PEERS[name])
    original = contents(peer)
    copy_keys(peer, millrace)
    assert contents(millrace) == original

    peer.flushall()
    millrace.config_set("rdb-export-format", name)
    copy_keys(millrace, peer)
    assert contents(peer) == original
    assert peer.fcall("seven", 0) == 7
    assert peer.xrevrange("stream") == millrace.xrevrange("stream")


@pytest.mark.parametrize("name", PEERS)
def test_migrate_goes_both_ways(name, server, millrace, start_peer, tmp_path):
    def without_deadlines(client):
        """MIGRATE sends the time that is left, so a deadline shifts."""
        return {key: (end > 0, value) for key, (end, value) in contents(client).items()}

    peer = start_peer(f"{name}-server", tmp_path)
    port = peer.get_connection_kwargs()["port"]
    fill(peer, PEERS[name])
    original = without_deadlines(peer)
    peer.migrate(HOST, server.port, list(original), 0, PATIENCE_SECONDS * 1000)
    assert (without_deadlines(millrace), peer.dbsize()) == (original, 0)

    millrace.config_set("rdb-export-format", name)
    peer.config_set("requirepass", "secret")
    millrace.migrate(HOST, port, list(original), 0, PATIENCE_SECONDS * 1000, auth="secret")
    assert (without_deadlines(peer), millrace.dbsize()) == (original, 0)


@pytest.mark.parametrize("name", PEERS)
def test_export_is_loaded(name, server, millrace, start_peer, tmp_path):
    fill(millrace, PEERS[name])
    millrace.config_set("rdb-export-format", name)
    assert export(server, tmp_path / "dump.rdb").returncode == 0
    peer = start_peer(f"{name}-server", tmp_path)
    assert contents(peer) == contents(millrace)
    assert peer.fcall("seven", 0) == 7
    assert peer.info("keyspace")["db15"]["keys"] == 1


def test_the_documented_import_works(start_peer, spawn, tmp_path):
    peer = start_peer("redis-server", tmp_path)
    peer.config_set("repl-diskless-sync-delay", 0)
    peer.set("moved", "yes")
    port = free_port()
    data = tmp_path / "data"
    data.mkdir()
    section = (ROOT / "docs/migration.md").read_text().split("## Import a file")[1]
    script = section.split("```")[1].removeprefix("sh\n")
    script = script.replace("-p 6379", f"-p {peer.get_connection_kwargs()['port']}")
    script = script.replace("--port 6380", f"--port {port}")
    script = script.replace("millrace-server", str(ROOT / "bin/millrace-server"))
    script = script.replace("/var/lib/millrace", str(data))
    process = spawn("bash", "-ec", script, stdout=subprocess.PIPE)
    assert any("Ready to accept" in line for line in process.stdout)
    with redis.Redis(HOST, port) as imported:
        assert imported.get("moved") == b"yes"


def test_functions_are_exported_alone(server, millrace, start_peer, tmp_path):
    fill(millrace, ["functions"])
    millrace.execute_command("JOB.ADD", "mail", "hello")
    assert export(server, tmp_path / "dump.rdb", "--functions-rdb").returncode == 0
    peer = start_peer("redis-server", tmp_path)
    assert (peer.dbsize(), peer.fcall("seven", 0)) == (0, 7)


def test_queues_are_never_dropped_silently(server, millrace, start_peer, start_server, tmp_path):
    file = tmp_path / "dump.rdb"
    millrace.set("plain", "kept")
    millrace.execute_command("JOB.ADD", "mail", "hello", "ID", "first")
    refused = export(server, file)
    assert refused.returncode != 0
    assert 'key "mail"' in refused.stderr

    millrace.config_set("rdb-export-omit-queues", "yes")
    assert export(server, file).returncode == 0
    assert file.read_bytes().startswith(b"REDIS0009")
    peer = start_peer("redis-server", tmp_path)
    assert peer.keys() == [b"plain"]
    with pytest.raises(redis.ResponseError, match="version"):
        peer.restore("mail", 0, millrace.dump("mail"))

    millrace.config_set("rdb-export-format", "millrace", "rdb-export-omit-queues", "no")
    millrace.execute_command("EXPIRY.ROUTE", "SET", "late", "order:*", "mail")
    assert export(server, file).returncode == 0
    routes = server.cli("EXPIRY.ROUTE", "LIST")
    millrace.execute_command("EXPIRY.ROUTE", "DEL", "late")
    copy = start_server("--dbfilename", str(file))
    assert copy.cli("JOB.GET", "mail", "first") == server.cli("JOB.GET", "mail", "first")
    assert copy.cli("EXPIRY.ROUTE", "LIST") == routes


def test_export_waits_for_its_reader_and_holds_one_moment(server, millrace):
    millrace.set("k", os.urandom(1 << 20))
    for i in range(40):
        millrace.copy("k", f"k{i}")
    millrace.rpush("list", "before")
    with socket.create_connection((HOST, server.port), PATIENCE_SECONDS) as reader:
        reader.sendall(b"REPLCONF capa eof rdb-only 1\r\nSYNC\r\n")

        def unsent_bytes():
            return max(int(client["omem"]) for client in millrace.client_list())

        wait_until(lambda: unsent_bytes() >= 1 << 20)
        millrace.lset("list", 0, "changed")
        assert unsent_bytes() < 2 << 20
        file = reader.makefile("rb").read()
    assert len(file) > 41 << 20
    assert b"before" in file
    assert b"changed" not in file


def test_a_replica_is_refused(millrace):
    with pytest.raises(redis.ResponseError, match="no replicas"):
        millrace.execute_command("SYNC")


def test_import_killed_half_way_is_done_again(start_peer, start_server, tmp_path):
    peer = start_peer("redis-server", tmp_path)
    peer.eval("for i = 1, 50000 do redis.call('SET', i, ARGV[1]) end", 0, "x" * 200)
    peer.save()
    data = tmp_path / "data"
    arguments = ["--dbfilename", str(tmp_path / "dump.rdb"), "--port", str(free_port())]
    command = [ROOT / "bin/millrace-server", *arguments, "--dir", data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert any("Storing the imported data" in line for line in first.stdout)
            draft = data / "millrace-journal/draft"
            wait_until(lambda: draft.exists() or any(data.glob("*/snapshot-[0-9]*")))
        finally:
            first.kill()
    second = start_server(*arguments, directory=tmp_path)
    assert second.cli("DBSIZE") == ["50000"]


@pytest.mark.parametrize("option", ["--bigkeys", "--memkeys"])
def test_redis_cli_sizes_up_keys(option, server, millrace):
    fill(millrace, [])
    millrace.execute_command("JOB.ADD", "mail", "hello")
    report = "\n".join(server.cli(option))
    assert f"Sampled {millrace.dbsize()} keys" in report
    assert "1 queues" in report


def test_redis_cli_measures_latency(server):
    least, most, _mean, samples = server.cli("--latency", "--raw", "-i", "0.1")[0].split()
    assert float(least) <= float(most)
    assert int(samples) > 0


def test_redis_cli_shows_statistics(server, millrace):
    millrace.execute_command("JOB.ADD", "mail", "hello")
    # Into a pipe, redis-cli writes only once its buffer is full.
    command = server.cli_command("--stat", "-i", "0.001")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as stat:
        try:
            row = [stat.stdout.readline() for _ in range(3)][2]
        finally:
            stat.kill()
    assert row.split()[0] == "1"
