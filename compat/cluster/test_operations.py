"""bin/millrace-cluster as docs/cluster.md uses it."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest

from local_cluster import (
    BUS_OFFSET,
    LAUNCHER,
    NO_ANSWER,
    QUICK_ENVIRONMENT,
    TLS_OFFSET,
    cli,
    free_node_ports,
)
from millrace import HOST, PATIENCE_SECONDS, START_PATIENCE_SECONDS, are_gone, wait_until


@pytest.fixture
def start(tmp_path):
    started = []

    def start_command(*arguments):
        command = [LAUNCHER, *map(str, arguments)]
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, env=QUICK_ENVIRONMENT, stdout=subprocess.PIPE, text=True
            )
        )
        return started[-1]

    yield start_command
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def run(tmp_path):
    def run_command(*arguments):
        return subprocess.run(
            [LAUNCHER, *map(str, arguments)],
            cwd=tmp_path,
            env=QUICK_ENVIRONMENT,
            capture_output=True,
            text=True,
            timeout=START_PATIENCE_SECONDS,
            check=False,
        )

    return run_command


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def line_with(text, process):
    return next(line for line in process.stdout if text in line)


def test_a_local_cluster_outlives_a_node_and_ends_with_its_command(start, run):
    port = free_node_ports()
    local = start("local", "--port", port, "--dir", "demo")
    pids = re.findall(r"pid (\d+)", line_with("Ready to accept", local))
    assert cli(port, "SET", "greeting", "hello") == ["OK"]
    assert "All 16384 slots covered" in "".join(cli(port, "--cluster", "check", f"{HOST}:{port}"))

    def has_failed_over():
        nodes = "".join(cli(port + 1, "CLUSTER", "NODES"))
        return "fail" in nodes and "master,fail" not in nodes

    def is_degraded():
        status = run("status", "--dir", "demo", "--json")
        return status.returncode == 8 and json.loads(status.stdout)["state"] == "degraded"

    os.kill(int(pids[0]), signal.SIGKILL)
    wait_until(has_failed_over)
    assert cli(port + 1, "SETRANGE", "greeting", "5", "!") == ["6"]
    wait_until(is_degraded)

    local.kill()
    wait_until(lambda: are_gone(pids))
    assert not any(listens(port + BUS_OFFSET + step) for step in range(3))
    local = start("local", "--port", port, "--dir", "demo")
    line_with("Ready to accept", local)
    assert cli(port, "GET", "greeting") == ["hello!"]
    local.terminate()
    assert local.wait(PATIENCE_SECONDS) == 0
    assert not any(listens(port + step) for step in range(3))


def test_nodes_become_a_cluster_only_with_their_key(start, run, tmp_path):
    port = free_node_ports()
    assert run("new-key").returncode == 0
    key = tmp_path / "cluster.key"
    certificate, private_key = tmp_path / "tls.crt", tmp_path / "tls.key"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=node"]
    subprocess.run([*request, "-out", certificate, "-keyout", private_key], check=True)
    (tmp_path / "users.acl").write_text("user default off\nuser app on >secret ~* +@all\n")
    (tmp_path / "node.conf").write_text(f"""
        cluster-key-file {key}
        aclfile {tmp_path / "users.acl"}
        tls-cert-file {certificate}
        tls-key-file {private_key}
        tls-auth-clients no
    """)
    tls = port + TLS_OFFSET
    nodes = [
        start("node", "node.conf", "--dir", n, "--port", port + n, "--tls-port", tls + n)
        for n in range(3)
    ]
    for node in nodes:
        line_with("no member yet", node)
    addresses = [f"{HOST}:{port + step}" for step in range(3)]

    (tmp_path / "other.key").write_text("0123456789" * 4)
    (tmp_path / "other.key").chmod(0o600)
    stranger = run("create", *addresses, "--key-file", "other.key")
    assert stranger.returncode == 5
    assert "another cluster key" in stranger.stderr

    created = run("create", *addresses)
    assert created.returncode == 0, created.stderr
    # A node that was slow to answer makes it "degraded" for a moment.
    ok = "The cluster is ok"
    wait_until(lambda: ok in created.stdout or ok in run("status", "--node", addresses[0]).stdout)
    user = ["--user", "app", "--pass", "secret", "--no-auth-warning"]
    assert cli(port, *user, "SET", "greeting", "hello") == ["OK"]
    for each in range(tls, tls + 3):
        assert cli(each, "--tls", "--cacert", certificate, *user, "GET", "greeting") == ["hello"]
    assert cli(port + 1, "GET", "greeting")[0].startswith("NOAUTH")

    def is_refused():
        removal = run("remove-node", addresses[0], "--node", addresses[1])
        if removal.returncode == NO_ANSWER:
            return False  # The keepers are holding an election.
        assert removal.returncode == 6
        assert "at least 3 nodes" in removal.stderr
        return True

    wait_until(is_refused)
    nodes[0].terminate()
    assert nodes[0].wait(PATIENCE_SECONDS) == 0
