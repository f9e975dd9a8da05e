"""Checks the files in dist/deploy, as far as that goes without a container engine."""

import base64
import http.client
import re
import subprocess
from pathlib import Path

from millrace import HOST, PATIENCE_SECONDS, QUICK_JVM, ROOT, free_port, wait_until

DEPLOY = ROOT / "dist/deploy"


def is_healthy(port):
    command = ["bash", DEPLOY / "healthcheck.sh", str(port)]
    result = subprocess.run(command, capture_output=True, timeout=PATIENCE_SECONDS, check=False)
    return result.returncode == 0


def test_each_alert_fires_when_it_should():
    command = ["promtool", "test", "rules", DEPLOY / "alerts-test.yaml"]
    subprocess.run(command, check=True, timeout=PATIENCE_SECONDS)


def test_a_server_with_the_images_settings(start_server, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_OPTS", " ".join(QUICK_JVM))
    (tmp_path / "password").write_text("hidden-word\n")
    port = free_port()
    server = start_server(
        *(str(DEPLOY / "container.conf"), "--requirepass-file", str(tmp_path / "password")),
        *("--bind", HOST, "--dashboard-bind", HOST, "--dashboard-port", str(port)),
    )
    wait_until(lambda: is_healthy(port))
    assert "hidden-word" not in Path(f"/proc/{server.pid}/cmdline").read_text()
    assert "NOAUTH" in server.cli("PING")[0]
    client = server.client(password="hidden-word")
    client.execute_command("JOB.ADD", "mail", "{}")

    scrape = http.client.HTTPConnection(HOST, port, timeout=PATIENCE_SECONDS)
    credentials = base64.b64encode(b"default:hidden-word").decode()
    scrape.request("GET", "/metrics", headers={"Authorization": f"Basic {credentials}"})
    served = set(re.findall(r"(?m)^millrace_\w+", scrape.getresponse().read().decode()))
    scrape.close()
    watched = set(re.findall(r"millrace_\w+", (DEPLOY / "alerts.yaml").read_text()))
    # Only a cluster's node has the first, and only a broker that follows a primary has the second.
    assert watched - served == {"millrace_shard_leader", "millrace_primary_link_up"}

    client.flushall()
    client.replicaof(HOST, free_port())
    assert not is_healthy(port)
