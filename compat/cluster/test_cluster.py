"""Stock clients and a sharded queue on one cluster of three nodes. The checks run in order."""

import json
import os
import re
import subprocess
from collections import Counter

import pytest

from local_cluster import SLOTS, Cluster, ClusterView, Program, slot_of
from millrace import HOST, PATIENCE_SECONDS, ROOT, wait_until
from sharded_load import QUEUE, ShardedLoad, check_only_a_new_shard_took_slots

CLIENTS = ["jedis", "lettuce", "ioredis", "bullmq", "millrace"]


class Load:
    """Every client at work, each on keys of all three shards."""

    def __init__(self, programs, tags):
        self.programs = programs
        self.tags = tags

    def lines(self, verdict):
        output = "".join(program.running_output() for program in self.programs)
        return re.findall(rf"^(\w+) {verdict}(.*)", output, re.MULTILINE)

    def await_rounds(self, rounds=3):
        def done():
            return Counter(client for client, _ in self.lines("ok"))

        before = done()
        try:
            wait_until(lambda: all((done() - before)[client] >= rounds for client in CLIENTS))
        except TimeoutError:
            tails = "\n".join(program.output()[-3000:] for program in self.programs)
            pytest.fail(f"only these rounds were done: {done() - before}\n{tails}")
        assert self.lines("wrong") == []


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def cluster(java, directory):
    started = Cluster(directory)
    try:
        started.await_ready()
        yield started
    finally:
        started.program.kill()
        print(started.program.output())


@pytest.fixture(scope="module")
def load(cluster, java, directory):
    shards = cluster.shard_of_each_slot()
    tags = list({shards[slot_of(f"t{n}")]: f"t{n}" for n in range(200)}.values())
    target = [HOST, str(cluster.port), *tags]
    programs = [
        Program(directory / "java.log", *java("StockClients"), *target),
        Program(directory / "node.log", "node", ROOT / "compat/bullmq/target/failover.js", *target),
        ShardedLoad(directory, java, cluster),
    ]
    yield Load(programs, tags)
    for program in programs:
        program.kill()


def test_expiring_keys_reach_their_queues_from_every_shard(cluster, jobs_launcher):
    def jobs(*arguments):
        lines = subprocess.check_output(
            [jobs_launcher, "--json", *arguments],
            env=os.environ | {"MILLRACE_URL": cluster.url},
            text=True,
            timeout=PATIENCE_SECONDS,
        ).splitlines()
        return [json.loads(line) for line in lines]

    # With two partitions, one shard has none.
    partitions = [line["key"] for line in jobs("shard", "reminders", "2")]
    cluster.cli(
        "EXPIRY.ROUTE", "SET", "r", "remind:*", "reminders", "WHEN", "/urgent", "true", "pager"
    )
    shards = cluster.shard_of_each_slot()
    one_on_each = {shards[slot_of(f"remind:{n}")]: f"remind:{n}" for n in range(200)}
    large = json.dumps({"urgent": True, "text": "x" * 1_500_000})
    for key in one_on_each.values():
        for name, value in [(key, "tea"), (f"remind:{{{key}}}", large)]:
            # In two steps, so that a resent command cannot make the key expire twice.
            cluster.cli("-x", "SET", name, stdin=value)
            cluster.cli("PEXPIRE", name, "1")

    wait_until(lambda: cluster.counts_of("reminders")["waiting"] == 3)
    for partition in partitions:
        assert one_on_each[shards[slot_of(partition)]] in cluster.cli(
            "JOB.LIST", partition, "waiting"
        )
    ran = jobs("work", "reminders", "--until-empty", "--", "true")
    assert len(ran) == 3
    wait_until(lambda: cluster.cli("QUEUE.COUNTS", "pager")[:2] == ["waiting", "3"])
    taken = cluster.cli("JOB.TAKE", "pager", "COUNT", "3", "HOLDER", "check", "SERIAL", "1")
    assert taken.count(large) == 3
    assert {"pager", "reminders"} <= {line["queue"] for line in jobs("status")}


def test_clients_work_unchanged(cluster, load):
    load.await_rounds()
    for tag in load.tags:
        assert cluster.cli("SET", tag, "before") == ["OK"]


def test_nine_partitions_lie_evenly_on_three_shards(cluster, load):
    shards = cluster.shard_of_each_slot()
    partitions = cluster.cli("QUEUE.PARTITIONS", QUEUE)
    assert list(Counter(shards[slot_of(key)] for key in partitions).values()) == [3, 3, 3]
    for key in partitions:
        assert "completed" in cluster.cli("JOB.LIST", key, "completed", "COUNT", "1")


def test_a_fourth_shard_joins_under_load(cluster, load):
    before = cluster.shard_of_each_slot()
    cluster.add_shard()
    even = [pytest.approx(SLOTS / 4, abs=1)] * 4
    wait_until(lambda: list(Counter(cluster.shard_of_each_slot()).values()) == even)
    load.await_rounds()
    check_only_a_new_shard_took_slots(before, cluster.shard_of_each_slot())


def test_clients_carry_on_when_the_node_that_they_were_given_is_killed(cluster, load):
    cluster.kill_node(cluster.port)
    load.await_rounds()
    for tag in load.tags:
        assert cluster.cli("GET", tag, port=cluster.port + 1) == ["before"]
        assert cluster.cli("SET", tag, "after", port=cluster.port + 2) == ["OK"]


def test_every_job_ran_once_and_in_its_groups_order(cluster, load):
    load.programs[-1].finish_and_check(ClusterView(cluster.port + 1))
