"""Kills Java workers and the broker at random, while a Java producer adds jobs."""

import random
import subprocess
import time
from collections import Counter
from itertools import chain

import pytest

from millrace import PATIENCE_SECONDS, wait_until

QUEUE = "numbers"
WORKERS = 2


class Client:
    def __init__(self, command, log):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, text=True
            )

    def is_ready(self):
        assert self.process.poll() is None
        return self.log.stat().st_size > 0

    def ids(self):
        return self.log.read_text().split("\n")[1:-1]

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start_client(java, tmp_path):
    started = []

    def start(role, url):
        command = [*java("KillTestClient"), role, url, QUEUE]
        started.append(Client(command, tmp_path / f"{len(started)}.log"))
        return started[-1]

    yield start
    for client in started:
        client.kill()


def as_map(flat):
    return dict(zip(flat[::2], flat[1::2], strict=True))


def completed_jobs(redis):
    offset = 0
    while True:
        offset, page = redis.execute_command("JOB.LIST", QUEUE, "completed", "FROM", offset)
        yield from map(as_map, page)
        if offset == 0:
            return


def await_job(worker, workers, added):
    """Returns as the worker begins a job, so that a kill finds it busy, or once none is left."""
    begun = len(worker.ids())
    wait_until(
        lambda: len(worker.ids()) > begun or len({*chain(*map(Client.ids, workers))}) >= added
    )


def test_every_acknowledged_job_is_completed_once(start_server, start_client, pytestconfig):
    total = pytestconfig.getoption("--kill-jobs")
    jobs_per_kill = total // pytestconfig.getoption("--kills")
    chance = random.Random(pytestconfig.getoption("--kill-seed"))
    server = start_server()
    server.cli("QUEUE.CONFIG", QUEUE, "keep-completed", str(2 * total), "max-stalls", "1000")
    producer = start_client("produce", server.url)
    workers = [start_client("work", server.url) for _ in range(WORKERS)]
    dead = []

    goals = range(total, 0, -jobs_per_kill)[::-1]
    victims = ["worker" if turn % 3 else "broker" for turn in range(len(goals))]
    chance.shuffle(victims)
    for goal, victim in zip(goals, victims, strict=True):
        wait_until(lambda: all(client.is_ready() for client in [producer, *workers]))
        # The kill comes a little after the producer has reached a random job of this round.
        mark = goal - chance.randrange(1, jobs_per_kill)
        print(goal, file=producer.process.stdin, flush=True)
        wait_until(lambda mark=mark: len(producer.ids()) > mark)
        time.sleep(chance.uniform(0, 0.005))
        if victim == "broker":
            server.kill()
            server.start(server.port)
        else:
            dead.append(workers.pop(chance.randrange(WORKERS)))
            await_job(dead[-1], dead + workers, goal)
            dead[-1].kill()
            workers.append(start_client("work", server.url))

    producer.process.stdin.close()
    assert producer.process.wait(PATIENCE_SECONDS) == 0
    redis = server.client(protocol=2)

    def is_settled():
        counts = as_map(redis.execute_command("QUEUE.COUNTS", QUEUE))
        return counts["waiting"] == counts["active"] == counts["delayed"] == 0

    wait_until(is_settled)
    acknowledged = producer.ids()
    jobs = list(completed_jobs(redis))
    info = as_map(redis.execute_command("QUEUE.INFO", QUEUE))
    runs = Counter(job_id for worker in dead + workers for job_id in worker.ids())

    assert len(acknowledged) == len(jobs) == total
    assert {job["id"]: (int(job["payload"]), int(job["result"])) for job in jobs} == {
        job_id: (number, -number) for number, job_id in enumerate(acknowledged)
    }
    assert (info["total-added"], info["total-completed"], info["total-failed"]) == (total, total, 0)
    assert runs.keys() == set(acknowledged)
    # Only a lapsed lease may make a job run again.
    assert [job for job in jobs if runs[job["id"]] > 1 + job["stalls"]] == []
    redeliveries = sum(job["stalls"] for job in jobs)
    assert redeliveries > 0
    print(
        f"\n{total} jobs, {len(dead)} workers and {victims.count('broker')} brokers killed,"
        f" {redeliveries} redeliveries, {runs.total() - total} repeated runs"
    )
