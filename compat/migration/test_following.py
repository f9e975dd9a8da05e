"""Has Millrace follow real Redis and Valkey, and take over from them."""

import subprocess

import pytest
import redis
from peers import PEERS, contents
from sample import fill

from millrace import HOST, PATIENCE_SECONDS, free_port, wait_until

PATIENCE_MILLIS = PATIENCE_SECONDS * 1000


def port_of(client):
    return client.get_connection_kwargs()["port"]


def link_of(client):
    return client.info("replication")


def await_follower(primary):
    """WAIT counts its own connection's writes, and only those made while there is a replica."""
    wait_until(lambda: link_of(primary)["connected_slaves"])
    with primary.pipeline(transaction=False) as commands:
        assert commands.incr("writes").wait(1, PATIENCE_MILLIS).execute()[-1] == 1


@pytest.fixture
def follower(server):
    """The shared server, which is a primary again afterwards."""
    with redis.Redis(HOST, server.port) as client:
        yield client
        client.execute_command("REPLICAOF", "NO", "ONE", "FORCE")
        client.config_set("masterauth", "", "masteruser", "")
        client.function_flush()


@pytest.mark.parametrize("diskless", ["yes", "no"])
@pytest.mark.parametrize("name", PEERS)
def test_it_copies_follows_and_takes_over(name, diskless, follower, start_peer, tmp_path):
    primary = start_peer(f"{name}-server", tmp_path, "--repl-diskless-sync", diskless)
    fill(primary, PEERS[name])
    follower.set("its own", "is replaced")
    follower.replicaof(HOST, port_of(primary))
    await_follower(primary)
    primary.eval("redis.call('RPUSH', 'later', redis.call('TIME')[2])", 0)
    await_follower(primary)
    assert contents(follower) == contents(primary)

    link = link_of(follower)
    assert (link["role"], link["master_link_status"]) == ("slave", "up")
    assert link["master_replid"] == link_of(primary)["master_replid"]
    wait_until(lambda: follower.role()[4] == link_of(primary)["master_repl_offset"])
    assert follower.role()[:4] == [b"slave", HOST.encode(), port_of(primary), b"connected"]
    with pytest.raises(redis.ReadOnlyError):
        follower.set("k", "v")

    follower.replicaof("NO", "ONE")
    assert follower.fcall("seven", 0) == 7
    assert follower.set("k", "v")
    wait_until(lambda: link_of(primary)["connected_slaves"] == 0)


def test_a_broken_link_and_a_crash_resume_without_a_new_copy(start_server, start_peer, tmp_path):
    primary = start_peer("redis-server", tmp_path)
    server = start_server("--replicaof", HOST, str(port_of(primary)))
    in_database_3 = redis.Redis(HOST, port_of(primary), db=3)
    await_follower(primary)
    for break_link in (lambda: primary.client_kill_filter(_type="slave"), server.restart):
        in_database_3.incr("counter")
        await_follower(in_database_3)
        break_link()
        # The stream selects no database again, so the follower must have remembered it.
        in_database_3.incr("counter")
        await_follower(in_database_3)
    assert server.client(db=3).get("counter") == "4"
    assert primary.info("stats")["sync_full"] == 1
    with primary.pipeline(transaction=False) as commands:
        assert commands.incr("forced").waitaof(0, 1, PATIENCE_MILLIS).execute()[-1] == [0, 1]

    server.client().replicaof("NO", "ONE")
    server.client().set("after", "the move")
    server.restart()
    assert server.client().get("after") == "the move"
    assert server.client().set("still", "a primary")
    assert "The replicaof directive is ignored" in server.log()


def test_a_new_primary_goes_on_with_the_stream_of_the_old(follower, start_peer, tmp_path):
    (tmp_path / "second").mkdir()
    first = start_peer("redis-server", tmp_path)
    second = start_peer("redis-server", tmp_path / "second")
    second.replicaof(HOST, port_of(first))
    await_follower(first)
    follower.replicaof(HOST, port_of(second))
    wait_until(lambda: link_of(follower)["master_link_status"] == "up")
    second.replicaof("NO", "ONE")
    second.set("after", "the failover")
    await_follower(second)
    assert follower.get("after") == b"the failover"
    assert second.info("stats")["sync_full"] == 1


def test_it_follows_a_replica_in_the_database_of_its_stream(follower, start_peer, tmp_path):
    (tmp_path / "replica").mkdir()
    primary = start_peer("redis-server", tmp_path)
    replica = start_peer("redis-server", tmp_path / "replica")
    replica.replicaof(HOST, port_of(primary))
    in_database_3 = redis.Redis(HOST, port_of(primary), db=3)
    await_follower(in_database_3)
    follower.replicaof(HOST, port_of(replica))
    wait_until(lambda: link_of(follower)["master_link_status"] == "up")

    in_database_3.set("later", "with no SELECT before it")

    wait_until(lambda: follower.role()[4] == link_of(primary)["master_repl_offset"])
    assert redis.Redis(HOST, port_of(follower), db=3).exists("later")


def test_a_password_is_asked_for_and_used(follower, start_peer, tmp_path):
    primary = start_peer("redis-server", tmp_path)
    primary.execute_command("ACL", "SETUSER", "copy", "on", ">secret", "+psync", "+replconf")
    primary.config_set("requirepass", "other")
    follower.replicaof(HOST, port_of(primary))
    wait_until(lambda: "set masterauth" in link_of(follower).get("master_link_error", ""))
    follower.config_set("masteruser", "copy", "masterauth", "secret")
    await_follower(redis.Redis(HOST, port_of(primary), password="other"))
    assert follower.get("writes") == b"1"


def test_tls_checks_the_primary_and_shows_a_certificate(start_server, start_peer, tmp_path):
    def certificate(name):
        cert, key = str(tmp_path / f"{name}.crt"), str(tmp_path / f"{name}.key")
        request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=x"]
        subprocess.run([*request, "-out", cert, "-keyout", key], check=True, capture_output=True)
        return cert, key

    cert, key = certificate("own")
    tls_port = str(free_port())
    files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
    primary = start_peer("redis-server", tmp_path, "--tls-port", tls_port, *files)
    authority = tmp_path / "authority.crt"
    authority.write_text((tmp_path / certificate("other")[0]).read_text())
    options = ["--replicaof", HOST, tls_port, "--tls-replication", "yes"]
    options += ["--tls-client-cert-file", cert, "--tls-client-key-file", key]
    server = start_server(*options, "--tls-ca-cert-file", str(authority))
    wait_until(lambda: "PKIX" in link_of(server.client()).get("master_link_error", ""))
    authority.write_text((tmp_path / cert).read_text())
    await_follower(primary)
    assert server.client().get("writes") == "1"


@pytest.mark.parametrize("in_the_copy", [True, False])
def test_what_it_cannot_hold_stops_it_by_name(in_the_copy, follower, start_peer, tmp_path):
    primary = start_peer("redis-server", tmp_path)
    if not in_the_copy:
        follower.replicaof(HOST, port_of(primary))
        await_follower(primary)
    primary.execute_command("ARSET", "an array", 0, "x")
    primary.set("later", "v")
    follower.replicaof(HOST, port_of(primary))
    wait_until(lambda: link_of(follower)["master_link_stopped"])
    assert '"an array"' in link_of(follower)["master_link_error"]
    with pytest.raises(redis.ResponseError, match="an array"):
        follower.replicaof("NO", "ONE")

    primary.delete("an array")
    follower.replicaof(HOST, port_of(primary))
    await_follower(primary)
    assert contents(follower) == contents(primary)
