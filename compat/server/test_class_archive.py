"""Checks how the launchers keep their class archives: with a stand-in for the JDK, and for real."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from millrace import PATIENCE_SECONDS, ROOT, START_PATIENCE_SECONDS, are_gone, wait_until

# A program prints its arguments, and lasts as long as its input. Each step of making an archive is
# noted, and fails or hangs if a file says so.
JAVA = """#!/bin/sh
[ -z "$SHOW_PID" ] || echo "$$"
case "$*" in *" -jar "*) echo "$@"; read -r _; exit "${STATUS:-0}" ;; esac
jdk=${0%/bin/java}
echo "$$ $* ${JAVA_TOOL_OPTIONS:-}" >>"$jdk/steps"
[ ! -e "$jdk/fail" ] || { echo failed; exit 1; }
[ ! -e "$jdk/hang" ] || exec sleep 60
case "$*" in *-Xshare:dump*) echo archive >new.jsa ;; esac
"""


class Installation:
    def __init__(self, directory: Path) -> None:
        self.jdk = directory / "jdk"
        self.jar = directory / "lib/millrace-client-1-all.jar"
        self.archives = directory / "lib/class-archives"
        self.cache = directory / "cache"
        self.bin = directory / "bin"
        shutil.copytree(ROOT / "bin", self.bin)
        self.cache.mkdir(mode=0o700)
        parts = ["bin/java", "lib/modules", "lib/server/libjvm.so", "release", "steps"]
        for file in [self.jar, *(self.jdk / part for part in parts)]:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        (self.jdk / "bin/java").write_text(JAVA)
        (self.jdk / "bin/java").chmod(0o755)
        # The machine that runs this check may itself be a small container.
        with (self.bin / "launcher.sh").open("a") as launcher:
            launcher.write("read_memory_limit() { memory_limit=${LIMIT:-}; }\n")

    def start(self, command: str, **variables: str) -> "subprocess.Popen[str]":
        env = {"PATH": os.environ["PATH"], "JAVA_HOME": str(self.jdk)}
        return subprocess.Popen(
            [self.bin / "millrace-jobs", command, "queue"],
            env={**env, "XDG_CACHE_HOME": str(self.cache), **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, **variables: str) -> Path | None:
        """Runs a brief command, and returns the archive that its JVM was given."""
        process = self.start("status", **variables)
        (line,) = process.communicate(timeout=PATIENCE_SECONDS)[0].splitlines()
        assert process.returncode == int(variables.get("STATUS", 0))
        _, option, rest = line.partition("-XX:SharedArchiveFile=")
        return Path(rest.split()[0]) if option else None

    def steps(self) -> list[str]:
        return (self.jdk / "steps").read_text().splitlines()


@pytest.fixture
def home(tmp_path):
    return Installation(tmp_path)


def test_a_brief_command_makes_it_once_and_keeps_its_own_exit_code(home):
    assert home.run(STATUS="4", JAVA_TOOL_OPTIONS="-Dprivate") is None
    steps = home.steps()
    assert not any("private" in step for step in steps)
    assert [home.run()] == list(home.archives.iterdir())
    assert home.steps() == steps


def test_a_changed_jar_or_jdk_gets_a_new_one_and_old_ones_go(home):
    seen = {home.run(MILLRACE_CLASS_ARCHIVE="make")}
    for date, file in enumerate([home.jar, home.jdk / "lib/modules", home.jar]):
        os.utime(file, (date, date))
        assert home.run() is None
        seen.add(home.run())
    assert len(seen - {None}) == 4
    assert len(list(home.archives.iterdir())) == 3


def test_launches_at_once_make_it_once(home):
    launches = [home.start("status") for _ in range(4)]
    for launch in launches:
        launch.communicate(timeout=PATIENCE_SECONDS)
    assert sum("-Xshare:dump" in step for step in home.steps()) == 1
    assert home.run()


def test_a_failure_is_silent_and_is_tried_again_after_an_hour(home):
    (home.jdk / "fail").touch()
    assert [home.run(), home.run()] == [None, None]
    assert len(home.steps()) == 1
    (home.jdk / "fail").unlink()
    (work,) = home.archives.iterdir()
    os.utime(work, (0, 0))
    assert home.run() is None
    assert [home.run()] == list(home.archives.iterdir())


def test_an_attempt_on_request_reports_its_failure_and_can_be_repeated_at_once(home):
    (home.jdk / "fail").touch()
    launch = home.start("status", MILLRACE_CLASS_ARCHIVE="make")
    assert "cannot make a class archive" in launch.communicate(timeout=PATIENCE_SECONDS)[0]
    (home.jdk / "fail").unlink()
    assert home.run(MILLRACE_CLASS_ARCHIVE="make")


def test_the_making_ends_with_a_program_that_is_killed(home):
    (home.jdk / "hang").touch()
    with home.start("work") as worker:
        wait_until(home.steps)
        worker.kill()
    wait_until(lambda: not any(home.archives.iterdir()))
    assert are_gone([home.steps()[0].split()[0]])


def test_a_brief_command_that_is_stopped_leaves_no_jvm_and_makes_none(home):
    with home.start("status", SHOW_PID="yes") as launch:
        jvm = launch.stdout.readline().strip()
        launch.terminate()
        launch.wait(PATIENCE_SECONDS)
        assert are_gone([jvm])
    assert not home.steps()


def test_a_brief_command_becomes_its_jvm_if_none_can_be_made(home):
    home.archives.touch()
    with home.start("status", SHOW_PID="yes", XDG_CACHE_HOME="/nonexistent") as launch:
        assert int(launch.stdout.readline()) == launch.pid


def test_a_caller_that_gave_up_waiting_for_it_is_not_kept_waiting_again(home):
    (home.jdk / "hang").touch()
    with home.start("status") as launch:
        launch.stdin.close()
        wait_until(home.steps)
        launch.terminate()
    wait_until(lambda: are_gone([home.steps()[0].split()[0]]))
    (home.jdk / "hang").unlink()
    assert home.run() is None
    assert len(home.steps()) == 1


def test_what_others_can_write_is_never_loaded(home):
    archive = home.run(MILLRACE_CLASS_ARCHIVE="make")
    archive.chmod(0o666)
    assert home.run() is None
    archive.chmod(0o444)
    home.archives.chmod(0o1777)
    assert home.run(MILLRACE_CLASS_ARCHIVE="make").is_relative_to(home.cache)
    home.cache.chmod(0o777)
    assert home.run() is None


def test_an_installation_that_takes_no_files_uses_the_cache(home):
    home.archives.touch()
    assert home.run(XDG_CACHE_HOME="/nonexistent") is None
    assert not home.steps()
    assert home.run() is None
    assert home.run().parent == home.cache / "millrace"


def test_none_is_made_under_a_tight_memory_limit_or_when_turned_off(home):
    assert home.run(LIMIT=str(1 << 30)) is None
    assert home.run(MILLRACE_CLASS_ARCHIVE="off") is None
    assert not home.steps()


def test_it_is_left_out_with_options_that_it_does_not_fit(home):
    assert home.run(MILLRACE_CLASS_ARCHIVE="make", JAVA_OPTS="-Xmx31g -XX:+UseSerialGC -Da=b")
    assert home.run(JAVA_OPTS="-XX:MaxRAMPercentage=70", LIMIT=str(8 << 30))
    assert not home.run(JAVA_OPTS="-XX:MaxRAMPercentage=70", LIMIT=str(64 << 30))
    for options in ["-XX:+UseZGC", "-Xmx1g -Xmx32768m", "@file", "-Xshare:off", "-javaagent:a.jar"]:
        assert not home.run(JAVA_OPTS=options), options
    assert not home.run(MILLRACE_CLASS_ARCHIVE="off")


@pytest.mark.parametrize("collector", ["G1", "Serial"])
@pytest.mark.parametrize("program", ["millrace-server", "millrace-cluster", "millrace-jobs"])
def test_a_real_jvm_takes_the_programs_classes_from_it(program, collector):
    options = f"-XX:+Use{collector}GC -Xmx256m -Xlog:class+load"
    output = subprocess.check_output(
        [ROOT / "bin" / program, "--help"],
        env={**os.environ, "MILLRACE_CLASS_ARCHIVE": "make", "JAVA_OPTS": options},
        text=True,
        timeout=START_PATIENCE_SECONDS,
    )
    main_class = next(line for line in output.splitlines() if " dev.millrace." in line)
    assert main_class.endswith("source: shared objects file")
