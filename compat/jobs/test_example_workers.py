"""Runs the Python and Node workers of examples/job-workers, on jobs that Java adds."""

import json
import shutil
import signal
import subprocess
import sys

import pytest

from millrace import PATIENCE_SECONDS, QUICK_JVM, ROOT, wait_until

EXAMPLE = ROOT / "examples/job-workers"
QUEUE = "word-counts"


@pytest.fixture(params=["python", "node"])
def worker(request, spawn, tmp_path):
    if request.param == "python":
        return spawn(sys.executable, EXAMPLE / "worker.py", stdout=subprocess.PIPE)
    # Node looks for ioredis beside the program, and the BullMQ check has installed it already.
    (tmp_path / "node_modules").symlink_to(ROOT / "compat/bullmq/node_modules")
    return spawn("node", shutil.copy(EXAMPLE / "worker.mjs", tmp_path), stdout=subprocess.PIPE)


@pytest.fixture
def call(server):
    with server.client(protocol=3) as client:
        yield lambda command, *arguments: client.execute_command(command, QUEUE, *arguments)


@pytest.mark.usefixtures("jobs_launcher")
def test_java_gets_a_result_and_a_failure(worker, spawn, call):
    command = ["java", *QUICK_JVM, "-cp", ROOT / "target/launcher/client.jar"]
    java = spawn(
        *command, EXAMPLE / "AddJobs.java", "three short words", "", stdout=subprocess.PIPE
    )

    output, _ = java.communicate(timeout=PATIENCE_SECONDS)

    assert output.splitlines() == ["3 words for acme", "failed: the text is empty"]
    assert [worker.stdout.readline().split()[0] for _ in range(3)] == ["DONE", "FAIL", "FAIL"]
    [failed] = call("JOB.LIST", "failed")[1]
    assert ["handle" in each["trace"] for each in call("JOB.HISTORY", failed["id"])] == [True, True]


def test_a_long_job_is_renewed_until_it_is_cancelled(worker, call):
    for job_id, pause in [("long", 600), ("next", 0)]:
        payload = json.dumps({"text": "a b", "pauseSeconds": pause})
        call("JOB.ADD", payload, "ID", job_id, "GROUP", "g")
    wait_until(lambda: call("JOB.GET", "long")["state"] == "active")
    first_lease = call("JOB.GET", "long")["lease-until"]
    wait_until(lambda: call("JOB.GET", "long")["lease-until"] > first_lease)

    call("JOB.CANCEL", "long")

    assert [worker.stdout.readline() for _ in range(2)] == ["CANCELLED long\n", "DONE next\n"]
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(PATIENCE_SECONDS) == 0


def test_the_tested_ioredis_is_the_one_that_the_example_names():
    named = json.loads((EXAMPLE / "package.json").read_text())["dependencies"]
    tested = json.loads((ROOT / "compat/bullmq/package.json").read_text())["devDependencies"]
    assert named.items() <= tested.items()
