"""Runs bin/millrace-jobs for what needs a real process: signals, pipes and its jar."""

import json
import os
import re
import signal
import subprocess
import time
import zipfile

import pytest

from millrace import PATIENCE_SECONDS, ROOT, are_gone, wait_until

# It prints the pids of a child, of a grandchild in a group of its own, and of one that ignores
# SIGTERM. When it is delivered again, it ends at once.
FAMILY = """
[ ! -e ran ] || exit 0
touch ran
sleep 600 & child=$!
set -m; sleep 600 & leader=$!; set +m
trap '' TERM
sleep 600 &
echo $$ $child $leader $!
wait
"""


@pytest.fixture
def start(jobs_launcher, server, tmp_path):
    started = []

    def start_program(*arguments, program=jobs_launcher):
        process = subprocess.Popen(
            [program, *arguments],
            cwd=tmp_path,
            env=os.environ | {"MILLRACE_URL": server.url, "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start_program
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def job(server, job_id="@1"):
    return json.loads(server.cli("--json", "JOB.GET", "q", job_id)[0])


def end_lease(server):
    """Resends the worker's first take with the shortest lease, so that none need lapse by itself."""

    def has_lapsed():
        held = job(server)
        # A renewal that was still on its way can make it long again.
        if held.get("lease-until", 0) > (time.time() + PATIENCE_SECONDS) * 1000:
            server.cli("JOB.TAKE", "q", "LEASE", "1", "HOLDER", held["holder"], "SERIAL", "1")
        return held["stalls"] == 1

    wait_until(has_lapsed)


def start_family(server, start, *options):
    server.cli("JOB.ADD", "q", FAMILY)
    worker = start("work", "q", "--shell", "--lease", "1h", "--kill-after", "200ms", *options)
    pids = worker.stdout.readline().split()
    assert len(pids) == 4
    assert not are_gone(pids)
    return worker, pids


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_worker_leaves_no_process_and_its_job_is_delivered_again(server, start, kill):
    worker, pids = start_family(server, start)
    kill(worker.pid, signal.SIGKILL)
    wait_until(lambda: are_gone(pids))

    end_lease(server)
    assert start("work", "q", "--shell", "--until-empty").wait(PATIENCE_SECONDS) == 0
    assert job(server).items() >= {"state": "completed", "stalls": 1}.items()


def test_a_worker_that_wakes_without_its_lease_stops_the_program(server, start):
    worker, pids = start_family(server, start)
    worker.send_signal(signal.SIGSTOP)
    os.waitpid(worker.pid, os.WUNTRACED)
    end_lease(server)
    worker.send_signal(signal.SIGCONT)
    wait_until(lambda: job(server)["state"] == "completed")
    wait_until(lambda: are_gone(pids))


def test_sigterm_hands_back_a_job_that_outlasts_the_grace(server, start):
    worker, pids = start_family(server, start, "--grace", "0s")
    worker.terminate()
    assert worker.wait(PATIENCE_SECONDS) == 0
    wait_until(lambda: are_gone(pids))
    assert job(server).items() >= {"state": "waiting", "failures": 0, "stalls": 0}.items()


def test_ctrl_c_lets_the_running_job_finish_and_takes_no_other(server, start, tmp_path):
    server.cli("JOB.ADD", "q", "echo begun; until [ -e go ]; do sleep 0.05; done")
    server.cli("JOB.ADD", "q", "true")
    worker = start("work", "q", "--shell", "--grace", "1h")
    assert worker.stdout.readline() == "begun\n"
    os.killpg(worker.pid, signal.SIGINT)
    assert any("stopping" in line for line in worker.stderr)
    (tmp_path / "go").touch()
    assert worker.wait(PATIENCE_SECONDS) == 0
    assert [job(server, each)["state"] for each in ("@1", "@2")] == ["completed", "waiting"]


def test_a_closed_pipe_ends_quietly(server, start):
    server.cli("JOB.ADD", "q", "x")
    watcher = start("watch", "q", "--after", "0")
    assert " added @1" in watcher.stdout.readline()
    watcher.stdout.close()
    server.cli("JOB.ADD", "q", "y")
    assert watcher.wait(PATIENCE_SECONDS) == 141
    assert watcher.stderr.read() == ""


def test_a_stopped_broker_is_one_line(start, start_server):
    stopped = start_server()
    stopped.kill()
    status = start("status", "--url", stopped.url)
    assert status.communicate(timeout=PATIENCE_SECONDS) == (
        "",
        f"millrace-jobs: cannot reach the broker: 127.0.0.1:{stopped.port}: Connection refused\n",
    )
    assert status.returncode == 4


def test_the_jar_holds_no_broker(jobs_launcher):
    with zipfile.ZipFile(ROOT / "target/launcher/client.jar") as jar:
        names = jar.namelist()
    assert "dev/millrace/client/cli/Main.class" in names
    assert not [
        name for name in names if re.match("dev/millrace/(broker|server)|net/openhft", name)
    ]


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md", "docs/jobs-cli.md"])
def test_the_examples_in_the_manual(jobs_launcher, start, tmp_path, page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    # The other blocks build the project or start a server, and the test has its own.
    examples = [block for block in blocks if "millrace-jobs" in block]
    (tmp_path / "bin").symlink_to(jobs_launcher.parent)
    script = "\n".join([f'PATH="{jobs_launcher.parent}:$PATH"', *examples])
    shell = start("-euo", "pipefail", "-c", script, program="bash")
    output, errors = shell.communicate(timeout=5 * PATIENCE_SECONDS)
    assert shell.returncode == 0, errors
    promised = re.findall(r"# prints: (.*)", script)
    assert promised
    assert [line for line in promised if line not in output.splitlines()] == []
