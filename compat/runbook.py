"""Follows the runbook on real nodes, while one producer and one worker use a sharded queue.

The cluster grows to four nodes and shrinks to three, and in the end none of the first three is
left. See docs/testing.md.
"""

import argparse
import json
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from local_cluster import (
    LAUNCHER,
    QUICK_ENVIRONMENT,
    SLOTS,
    ClusterView,
    Program,
    free_node_ports,
    slot_of,
)
from millrace import HOST, PATIENCE_SECONDS, built, java_programs, wait_until
from sharded_load import (
    QUEUE,
    ShardedLoad,
    check_only_a_new_shard_took_slots,
    check_shares_are_even,
)

# Small, so that new replicas begin from a snapshot.
DIRECTIVES = ["--auto-aof-rewrite-min-size", "256kb"]


class Node(Program):
    def __init__(self, home: Path, port: int, key: Path) -> None:
        self.home = home
        self.port = port
        self.address = f"{HOST}:{port}"
        options: list[str | Path] = ["--port", str(port), "--dir", home, "--cluster-key-file", key]
        super().__init__(home.with_suffix(".log"), LAUNCHER, "node", *options, *DIRECTIVES)

    def kill(self) -> None:
        # The id of one that has ended may be another process's by now.
        if self.process.returncode is None:
            super().kill()

    def await_start(self) -> None:
        wait_until(lambda: "no member yet" in self.running_output())

    def check_has_left(self) -> None:
        assert self.process.wait(PATIENCE_SECONDS) == 0
        assert "Stopping on its removal" in self.output()
        leftovers = list((self.home / "millrace-node/raft").iterdir())
        assert not leftovers, leftovers


class Operator:
    """Gives each command once: one that fails, fails the run."""

    def __init__(self, directory: Path, cleanup: ExitStack) -> None:
        self._directory = directory
        self._cleanup = cleanup
        self._key = directory / "cluster.key"
        first_port = free_node_ports(5)
        self._started = 0
        self._run("new-key", self._key)
        # The oldest first.
        self.members = [self._start(first_port + number) for number in range(3)]
        for node in self.members:
            node.await_start()
        self.command("create", *(node.address for node in self.members))

    @property
    def view(self) -> ClusterView:
        return ClusterView(self.members[0].port)

    def start_node(self, port: int | None = None) -> Node:
        node = self._start(port or max(member.port for member in self.members) + 1)
        node.await_start()
        self.members.append(node)
        return node

    def command(self, *arguments: str) -> str:
        return self._run(*arguments, "--key-file", self._key, "--node", self.members[0].address)

    def check_status(self) -> None:
        status = json.loads(self.command("status", "--json"))
        assert status["state"] == "ok", status
        listed = sorted(node["address"] for node in status["nodes"])
        assert listed == sorted(node.address for node in self.members), status
        assert all(len(shard["replicas"]) == 3 for shard in status["shards"]), status
        hosts = {replica["node"] for shard in status["shards"] for replica in shard["replicas"]}
        assert hosts == set(listed), status
        check_shares_are_even(self.view.shard_of_each_slot(), len(status["shards"]))

    def _start(self, port: int) -> Node:
        self._started += 1
        node = Node(self._directory / f"node{self._started}", port, self._key)
        self._cleanup.callback(node.kill)
        return node

    def _run(self, *arguments: str | Path) -> str:
        with (self._directory / "operator.log").open("a", buffering=1) as log:
            print(time.strftime("%X"), *arguments, file=log)
            run = subprocess.run(
                [LAUNCHER, *arguments],
                env=QUICK_ENVIRONMENT,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                check=False,
            )
            print(run.stdout, file=log)
        run.check_returncode()
        return run.stdout


def partitions_moved(
    view: ClusterView, before: list[frozenset[str]], after: list[frozenset[str]]
) -> int:
    slots = map(slot_of, view.cli("QUEUE.PARTITIONS", QUEUE))
    return sum(before[slot] != after[slot] for slot in slots)


def add_node(operator: Operator) -> str:
    before = operator.view.shard_of_each_slot()
    operator.command("add-node", operator.start_node().address)
    # The shards have other replicas now, and so other names.
    renamings = set(zip(before, operator.view.shard_of_each_slot(), strict=True))
    assert len(renamings) == len(set(before)), "slots have moved"
    return "no slot moved"


def add_shard(operator: Operator) -> str:
    before = operator.view.shard_of_each_slot()
    operator.command("add-shard")
    after = operator.view.shard_of_each_slot()
    share = check_only_a_new_shard_took_slots(before, after) / SLOTS
    return (
        f"{share:.0%} of slots, {partitions_moved(operator.view, before, after)} partitions moved"
    )


def replace_live_node(operator: Operator) -> str:
    new = operator.start_node()
    old = operator.members.pop(0)
    operator.command("replace-node", old.address, new.address)
    old.check_has_left()
    return "the old node deleted its replicas and stopped"


def replace_dead_node(operator: Operator) -> str:
    old = operator.members.pop(0)
    old.kill()
    operator.command("replace-node", old.address, operator.start_node(old.port).address)
    return "the new node has the address of the killed one"


def remove_shard(operator: Operator) -> str:
    before = operator.view.shard_of_each_slot()
    shards = json.loads(operator.command("status", "--json"))["shards"]
    fullest = max(shards, key=lambda shard: shard["keys"])
    operator.command("remove-shard", str(fullest["number"]))
    after = operator.view.shard_of_each_slot()
    assert len({old for old, new in zip(before, after, strict=True) if new != old}) == 1
    check_shares_are_even(after, len(set(before)) - 1)
    return f"{partitions_moved(operator.view, before, after)} partitions moved"


def remove_node(operator: Operator) -> str:
    old = operator.members.pop(0)
    operator.command("remove-node", old.address)
    old.check_has_left()
    return "the old node deleted its replicas and stopped"


STEPS: dict[str, Callable[[Operator], str]] = {
    "add-node": add_node,
    "add-shard": add_shard,
    "replace-live-node": replace_live_node,
    "replace-dead-node": replace_dead_node,
    "remove-shard": remove_shard,
    "remove-node": remove_node,
}


def await_rounds(load: ShardedLoad, rounds: int) -> None:
    goal = len(load.waits()) + rounds
    wait_until(lambda: len(load.waits()) >= goal)


def follow(steps: list[str], operator: Operator, load: ShardedLoad) -> None:
    await_rounds(load, 10)
    print(
        f"Before any change, a round's slowest job waits {statistics.median(load.waits()):.1f} s."
    )
    for name in steps:
        earlier_rounds = len(load.waits())
        start = time.monotonic()
        outcome = STEPS[name](operator)
        seconds = time.monotonic() - start
        operator.check_status()
        await_rounds(load, 3)
        stall = max(load.waits()[earlier_rounds:])
        print(f"{name:18} {seconds:3.0f} s, longest stall {stall:4.1f} s; {outcome}", flush=True)
    print(f"All {load.finish_and_check(operator.view):,} jobs ran once, in their groups' order.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--seconds", type=int, default=300, help="the limit, once all is built")
    arguments = parser.parse_args()
    java = java_programs()
    built(LAUNCHER.name)

    # The nodes have sessions of their own, so only leaving the block below ends them.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit("Stopped."))
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("The time is up."))
    signal.alarm(arguments.seconds)
    directory = Path(tempfile.mkdtemp(prefix="millrace-runbook-"))
    print(f"Logs and data stay in {directory} if the run fails.", file=sys.stderr)
    with ExitStack() as cleanup:
        operator = Operator(directory, cleanup)
        load = ShardedLoad(directory, java, operator.view)
        cleanup.callback(load.kill)
        follow(arguments.steps, operator, load)
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
