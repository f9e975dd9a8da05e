"""Moves data into a cluster and out again, as docs/cluster.md describes."""

import subprocess

import pytest
import redis
from peers import PEERS, contents
from sample import fill

from local_cluster import LAUNCHER, QUICK_ENVIRONMENT, Cluster
from millrace import HOST, START_PATIENCE_SECONDS

BAD_INPUT = 2
REFUSED = 6


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path)
    yield started
    started.kill()
    print(started.log())


def run(*command, **variables):
    return subprocess.run(
        [str(word) for word in command],
        env=QUICK_ENVIRONMENT | variables,
        capture_output=True,
        text=True,
        timeout=START_PATIENCE_SECONDS,
        check=False,
    )


def test_keys_and_jobs_come_through_a_cluster_that_loses_two_nodes(
    cluster, start_peer, start_server, jobs_launcher, tmp_path
):
    def tool(*arguments, status=0):
        ended = run(LAUNCHER, *arguments, "--dir", tmp_path / "data")
        assert ended.returncode == status, ended.stderr
        return ended.stdout + ended.stderr

    def work(url, queue):
        """Returns how many jobs the Java client has run."""
        command = [jobs_launcher, "--json", "work", queue, "--until-empty", "--", "true"]
        ended = run(*command, MILLRACE_URL=url)
        assert ended.returncode == 0, ended.stderr
        return len(ended.stdout.splitlines())

    peer = start_peer("redis-server", tmp_path)
    fill(peer, PEERS["redis"])
    peer.save()
    first = start_server("--rdb-export-format", "millrace")
    for queue in ("early", "late"):
        for partition in first.cli("QUEUE.SHARD", queue, "4"):
            first.cli("JOB.ADD", partition, "payload")
    first.cli("--rdb", str(tmp_path / "queues.rdb"))
    cluster.await_ready()

    assert "--database" in tool("import", tmp_path / "dump.rdb", status=BAD_INPUT)
    tool("import", tmp_path / "dump.rdb", "--database", 0)
    assert "Imported 10 keys" in tool("import", tmp_path / "queues.rdb", "--merge")
    assert work(cluster.url, "early") == 4

    lost = [cluster.port + 1, cluster.port + 2]
    cluster.await_copies()
    for port in lost:
        cluster.kill_node(port)
    names = [f"{HOST}:{port}" for port in lost]
    assert "Shard 1 goes on from" in tool("recover", *names, status=REFUSED)
    assert "too few replicas" in tool("recover", *names, "--accept-data-loss")

    restored = tmp_path / "restored/data"
    restored.mkdir(parents=True)
    tool("backup", restored / "dump.rdb")
    last = start_server(directory=restored.parent)
    assert work(last.url, "late") == 4
    with redis.Redis(HOST, last.port) as client:
        client.delete(*client.keys("early*"), *client.keys("late*"))
        assert contents(client) == contents(peer)
        assert client.function_list(withcode=True) == peer.function_list(withcode=True)
