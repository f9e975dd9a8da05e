"""bin/millrace-cluster as docs/cluster.md uses it."""

import json
import os
import random
import re
import signal
import socket
import subprocess

import pytest

from local_cluster import LAUNCHER, QUICK_ENVIRONMENT
from millrace import HOST, PATIENCE_SECONDS, START_PATIENCE_SECONDS, wait_until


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


def free_ports():
    """The first of three, whose TLS and cluster ports are free too, and below the ephemeral range."""
    while True:
        first = random.randrange(10_000, 20_000)
        if not any(listens(first + step + bus) for step in range(3) for bus in (0, 10, 10_000)):
            return first


def line_with(text, process):
    return next(line for line in process.stdout if text in line)


def cli(port, *arguments):
    command = ["redis-cli", "-c", "-h", HOST, "-p", str(port), *arguments]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS).strip()


def test_a_local_cluster_outlives_a_node_and_ends_with_its_command(start, run):
    port = free_ports()
    local = start("local", "--port", port, "--dir", "demo")
    pids = [int(pid) for pid in re.findall(r"pid (\d+)", line_with("Ready to accept", local))]
    assert cli(port, "SET", "greeting", "hello") == "OK"
    assert "All 16384 slots covered" in cli(port, "--cluster", "check", f"{HOST}:{port}")

    os.kill(pids[0], signal.SIGKILL)
    wait_until(
        lambda: (
            "master,fail" not in (nodes := cli(port + 1, "CLUSTER", "NODES")) and "fail" in nodes
        )
    )
    assert cli(port + 1, "APPEND", "greeting", "!") == "6"
    status = run("status", "--dir", "demo", "--json")
    assert (status.returncode, json.loads(status.stdout)["state"]) == (8, "degraded")

    local.kill()
    wait_until(lambda: not any(listens(port + 10_000 + step) for step in range(3)))
    local = start("local", "--port", port, "--dir", "demo")
    line_with("Ready to accept", local)
    assert cli(port, "GET", "greeting") == "hello!"
    local.terminate()
    assert local.wait(PATIENCE_SECONDS) == 0
    assert not any(listens(port + step) for step in range(3))


def test_nodes_become_a_cluster_only_with_their_key(start, run, tmp_path):
    port = free_ports()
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
    nodes = [
        start("node", "node.conf", "--dir", n, "--port", port + n, "--tls-port", port + 10 + n)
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

    assert "The cluster is ok" in run("create", *addresses).stdout
    user = ["--user", "app", "--pass", "secret", "--no-auth-warning"]
    assert cli(port, *user, "SET", "greeting", "hello") == "OK"
    for tls_port in range(port + 10, port + 13):
        assert cli(tls_port, "--tls", "--cacert", certificate, *user, "GET", "greeting") == "hello"
    assert cli(port + 1, "GET", "greeting").startswith("NOAUTH")
    refused = run("remove-node", addresses[0], "--node", addresses[1])
    assert refused.returncode == 6
    assert "at least 3 nodes" in refused.stderr
    nodes[0].terminate()
    assert nodes[0].wait(PATIENCE_SECONDS) == 0
