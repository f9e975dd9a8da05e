"""Kills the server under mixed writes, and checks what it recovers.

Each workload has one connection, and takes numbered, atomic steps on keys of its own. After a kill
its keys must be exactly as some number of whole steps left them: no fewer than were acknowledged,
and no more than were sent.
"""

import collections
import contextlib
import json
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest
import redis

from millrace import wait_until


def numbers(stop, start=0):
    return [str(n) for n in range(max(start, 0), stop)]


class Workload:
    """Subclasses give `commands(step)`, and `recovered(client)` to check and count the steps."""

    burst = 25

    def __init__(self):
        self.sent = self.acknowledged = 0

    def write(self, client):
        steps = range(self.acknowledged, self.acknowledged + self.burst)
        commands = [self.commands(step) for step in steps]
        connection = client.connection
        self.sent = steps.stop
        connection.send_packed_command(connection.pack_commands(chain.from_iterable(commands)))
        for of_one_step in commands:
            for _ in of_one_step:
                connection.read_response()
            self.acknowledged += 1

    def check(self, client):
        steps = self.recovered(client)
        assert self.acknowledged <= steps <= self.sent, type(self).__name__
        self.sent = self.acknowledged = steps


class Strings(Workload):
    """Values large enough for a record to span several frames of the journal."""

    burst = 2

    def value(self, step):
        return f"{step} " * 20_000

    def commands(self, step):
        return [("MSET", "string:a", self.value(step), "string:b", self.value(step))]

    def recovered(self, client):
        values = client.mget("string:a", "string:b")
        last = int(values[0].partition(" ")[0])
        assert values == [self.value(last)] * 2
        return last + 1


class Lists(Workload):
    """`move_list_elements` takes from the other end meanwhile."""

    def commands(self, step):
        return [("RPUSH", "list:todo", step)]

    def recovered(self, client):
        elements = client.lrange("list:done", 0, -1) + client.lrange("list:todo", 0, -1)
        assert elements == numbers(len(elements))
        return len(elements)


class Hashes(Workload):
    def commands(self, step):
        return [("HSET", "hash", step, step, "steps", step + 1)]

    def recovered(self, client):
        fields = client.hgetall("hash")
        steps = int(fields.pop("steps"))
        assert fields == {n: n for n in numbers(steps)}
        return steps


class Transactions(Workload):
    window = 300

    def changes(self, step):
        name = type(self).__name__
        return [
            ("INCR", f"{name}:steps"),
            ("SADD", f"{name}:set", step),
            ("ZADD", f"{name}:zset", step, step),
            ("SREM", f"{name}:set", step - self.window),
            ("ZREM", f"{name}:zset", step - self.window),
        ]

    def commands(self, step):
        return [("MULTI",), *self.changes(step), ("EXEC",)]

    def recovered(self, client):
        name = type(self).__name__
        steps = int(client.get(f"{name}:steps"))
        latest = numbers(steps, start=steps - self.window)
        assert client.smembers(f"{name}:set") == set(latest)
        assert client.zrange(f"{name}:zset", 0, -1) == latest
        return steps


class Scripts(Transactions):
    def commands(self, step):
        script = "for _, change in ipairs(cjson.decode(ARGV[1])) do redis.call(unpack(change)) end"
        return [("EVAL", script, 0, json.dumps(self.changes(step)))]


class Streams(Workload):
    """Steps take turns: one adds an entry, and the next delivers it to a group."""

    def commands(self, step):
        if step == 0:
            return [("XGROUP", "CREATE", "stream", "group", 0, "MKSTREAM")]
        if step % 2:
            return [("XADD", "stream", "*", "number", step // 2)]
        return [("XREADGROUP", "GROUP", "group", "reader", "STREAMS", "stream", ">")]

    def recovered(self, client):
        entries = client.xrange("stream")
        assert [fields["number"] for _, fields in entries] == numbers(len(entries))
        (group,) = client.xinfo_groups("stream")
        delivered = group["pending"]
        assert len(entries) - delivered in (0, 1)
        assert group["last-delivered-id"] == entries[delivered - 1][0]
        return 1 + len(entries) + delivered


class Jobs(Workload):
    """Each job is added, taken, failed, taken again and completed."""

    # The latest job's state and failures after each of its steps.
    stages = (("waiting", 0), ("active", 0), ("waiting", 1), ("active", 1), ("completed", 1))
    token = None

    def write(self, client):
        step = self.acknowledged
        job, stage = divmod(step, len(self.stages))
        self.sent = step + 1
        if stage == 0:
            client.execute_command("JOB.ADD", "jobs", f"payload {job}", "ID", job, "ATTEMPTS", 2)
        elif stage in (1, 3):
            self.token = None
            self.token = self.take(client, serial=step)
        else:
            # If the kill swallowed the reply to the take, then sending it again gets the token.
            token = self.token or self.take(client, serial=step - 1)
            verb, detail = ("JOB.FAIL", ["reason"]) if stage == 2 else ("JOB.DONE", ["RESULT", job])
            client.execute_command(verb, "jobs", job, token, *detail)
        self.acknowledged = step + 1

    def take(self, client, serial):
        options = ("LEASE", 3_600_000, "HOLDER", "crash-test", "SERIAL", serial)
        ((_, token, *_),) = client.execute_command("JOB.TAKE", "jobs", *options)
        return token

    def recovered(self, client):
        def read(command, *arguments):
            reply = client.execute_command(command, "jobs", *arguments)
            return dict(zip(reply[::2], reply[1::2], strict=True))

        totals = read("QUEUE.INFO")
        latest = totals["total-added"] - 1
        job = read("JOB.GET", latest)
        completed = job["state"] == "completed"
        assert job["payload"] == f"payload {latest}"
        assert job.get("result") == (str(latest) if completed else None)
        assert totals["total-completed"] == latest + completed
        counts = collections.Counter(completed=min(latest + completed, totals["keep-completed"]))
        counts[job["state"]] += not completed
        assert collections.Counter(read("QUEUE.COUNTS")) == counts
        return latest * len(self.stages) + self.stages.index((job["state"], job["failures"])) + 1


def move_list_elements(client):
    client.blmove("list:todo", "list:done", 0)


def take_snapshot(client):
    # The server may have begun one by itself.
    client.bgsave(schedule=True)
    wait_until(lambda: not client.info("persistence")["rdb_bgsave_in_progress"])


def repeat_until_killed(action, client):
    with client, contextlib.suppress(redis.ConnectionError):
        while True:
            action(client)


def write_and_kill(server, workloads, steps):
    """Kills the server once a snapshot has ended and every workload has taken that many steps."""
    goals = {workload: workload.acknowledged + steps for workload in workloads}
    old_snapshots = set(server.data.glob("*/snapshot-[0-9]*"))
    actions = [workload.write for workload in workloads] + [move_list_elements, take_snapshot]

    def far_enough():
        return set(server.data.glob("*/snapshot-[0-9]*")) - old_snapshots and all(
            workload.acknowledged >= goal for workload, goal in goals.items()
        )

    with ThreadPoolExecutor(len(actions)) as pool:
        clients = [server.client(single_connection_client=True) for _ in actions]
        writers = [
            pool.submit(repeat_until_killed, *pair) for pair in zip(actions, clients, strict=True)
        ]
        try:
            wait_until(lambda: far_enough() or any(writer.done() for writer in writers))
            stopped_early = [writer for writer in writers if writer.done()]
        finally:
            server.kill()
    for writer in writers:
        writer.result()
    assert not stopped_early, server.log()


@pytest.mark.parametrize(
    ("policy", "spill"), [("always", "yes"), ("everysec", "yes"), ("everysec", "always")]
)
def test_kill_9_loses_no_acknowledged_write(start_server, request, policy, spill):
    server = start_server("--appendfsync", policy, "--spill-to-disk", spill)
    workloads = [Strings(), Lists(), Hashes(), Transactions(), Scripts(), Streams(), Jobs()]
    dice = random.Random(policy)
    for _ in range(request.config.getoption("--crash-rounds")):
        write_and_kill(server, workloads, steps=dice.randrange(5, 60))
        server.start()
        with server.client() as client:
            for workload in workloads:
                workload.check(client)
            assert (client.info("memory")["spilled_data"] > 0) == (spill == "always")
    print({type(workload).__name__: workload.acknowledged for workload in workloads})
