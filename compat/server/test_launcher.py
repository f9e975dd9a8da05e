"""Runs the launchers in a small checkout, in which Java and Maven are stand-ins."""

import os
import shutil
import subprocess

import pytest

from millrace import PATIENCE_SECONDS, ROOT

STAND_INS = {
    "java": 'echo "$@"',
    "mvn": "mkdir -p resp-server/target && touch resp-server/target/millrace-all.jar",
    "ln": "exit 1",
}


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "bin", tmp_path / "bin")
    (tmp_path / "resp-server/src/main").mkdir(parents=True)
    (tmp_path / "resp-server/pom.xml").touch()
    (tmp_path / "pom.xml").touch()
    for name, script in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    return tmp_path


def run(checkout, *command, **variables):
    env = {"PATH": f"{checkout}/bin:{os.environ['PATH']}", **variables}
    return subprocess.check_output(
        command, cwd=checkout, env=env, text=True, timeout=PATIENCE_SECONDS
    ).split()


def test_it_builds_without_links_and_past_the_lock_of_a_dead_build(checkout):
    lock = checkout / "target/launcher/build.pid"
    lock.parent.mkdir(parents=True)
    lock.write_text(subprocess.check_output(["sh", "-c", "echo $$"], text=True))
    assert run(checkout, "bin/millrace-server")[-1].endswith("resp-server.jar")
    assert not lock.exists()


@pytest.mark.parametrize(
    ("variables", "chooses"),
    [
        ({}, True),
        ({"JAVA_OPTS": "-Xmx1g -XX:+UseStringDeduplication -XX:+DisableExplicitGC"}, True),
        ({"JAVA_OPTS": "-XX:+UseZGC"}, False),
        ({"JAVA_OPTS": "@options"}, False),
        ({"JAVA_TOOL_OPTIONS": "-XX:+UseSerialGC"}, False),
    ],
)
def test_it_chooses_g1_unless_a_collector_is_named(checkout, variables, chooses):
    assert ("-XX:+UseG1GC" in run(checkout, "bin/millrace-server", **variables)) == chooses


@pytest.mark.parametrize(
    ("file", "limit", "options", "percent"),
    [
        ("memory.max", 512 << 20, "", 50),
        ("memory.max", 1 << 30, "", 70),
        ("memory.max", "max", "", None),
        ("memory.max", 1 << 30, "-Xmx100m", None),
        ("memory/memory.limit_in_bytes", 4 << 30, "", 70),
        ("memory/memory.limit_in_bytes", 9223372036854771712, "", None),
    ],
)
def test_the_heap_gets_a_share_of_a_containers_limit(checkout, file, limit, options, percent):
    (checkout / "memory").mkdir()
    (checkout / file).write_text(f"{limit}\n")
    script = 'source bin/launcher.sh; share_container_memory .; echo "${launch_options[*]:-}"'
    chosen = run(checkout, "bash", "-euc", script, JAVA_OPTS=options)
    assert chosen == ([f"-XX:MaxRAMPercentage={percent}"] if percent else [])
