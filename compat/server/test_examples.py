"""Runs the programs in examples/ as their READMEs do."""

import subprocess
import sys
import time
from urllib.request import ProxyHandler, build_opener

import pytest

from millrace import PATIENCE_SECONDS, ROOT, wait_until


@pytest.fixture
def start(spawn):
    def start_example(program, *arguments):
        path = ROOT / "examples" / program
        return spawn(sys.executable, path, *arguments, stdout=subprocess.PIPE)

    return start_example


def output_of(process):
    output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == 0
    return output.splitlines()


def wait_for_idle_reader(server):
    with server.client() as client:
        wait_until(lambda: any(set(each["flags"]) & set("bP") for each in client.client_list()))


def test_task_queue(server, start, tmp_path):
    (tmp_path / "poem.txt").write_text("three short words\n")
    producer = start("task-queue/producer.py", "poem.txt", "missing.txt")
    assert output_of(producer) == ["queued task 1", "queued task 2"]
    assert server.cli("--no-raw", "LLEN", "tasks") == ["(integer) 2"]
    assert server.cli("LRANGE", "tasks", "0", "-1") == [
        '{"id": "2", "file": "missing.txt"}',
        '{"id": "1", "file": "poem.txt"}',
    ]
    assert output_of(start("task-queue/monitor.py")) == ["1 queued", "2 queued"]

    consumer = start("task-queue/consumer.py")
    assert consumer.stdout.readline() == "task 1 done\n"
    assert consumer.stdout.readline() == "task 2 failed\n"
    wait_for_idle_reader(server)
    output_of(start("task-queue/producer.py", "poem.txt"))
    assert consumer.stdout.readline() == "task 3 done\n"

    assert server.cli("LLEN", "tasks") == ["0"]
    assert output_of(start("task-queue/monitor.py")) == [
        "1 done 3 words",
        "2 failed [Errno 2] No such file or directory: 'missing.txt'",
        "3 done 3 words",
    ]


@pytest.mark.parametrize("way", ["by_sorted_set", "by_expiry"])
def test_a_message_due_soon_overtakes_one_due_in_three_hours(server, start, way):
    program = f"scheduled-messages/{way}.py"
    output_of(start(program, "send", "0.001", "before any deliverer"))
    output_of(start(program, "send", "10800", "in three hours"))
    deliverer = start(program, "deliver")
    assert deliverer.stdout.readline() == "before any deliverer\n"
    wait_for_idle_reader(server)

    sent_at = time.time()
    output_of(start(program, "send", "0.5", "soon"))
    assert deliverer.stdout.readline() == "soon\n"
    assert time.time() - sent_at >= 0.5

    client = server.client()
    waiting = [member.partition(" ")[2] for member in client.zrange("schedule", 0, -1)]
    waiting += [client.get(twin) for twin in client.keys("backup-*")]
    assert waiting == ["in three hours"]


def test_events_reach_the_listeners_of_both_instances(start):
    web = build_opener(ProxyHandler({}))
    instances = [start("server-sent-events/web.py", "0") for _ in range(2)]
    first, second = (instance.stdout.readline().strip() for instance in instances)
    listeners = [web.open(url, timeout=PATIENCE_SECONDS) for url in (first, second, second)]

    web.open(first, b"to the first").close()
    web.open(second, b"two\r\n\r\nevent: paragraphs").close()

    expected = b"data: to the first\n\ndata: two\ndata: \ndata: event: paragraphs\n\n"
    for listener in listeners:
        with listener:
            assert listener.headers["Content-Type"] == "text/event-stream"
            received = b""
            while not received.endswith(b"paragraphs\n\n"):
                received += next(listener)
            assert received.replace(b":\n\n", b"") == expected
