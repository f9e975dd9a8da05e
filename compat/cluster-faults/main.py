"""Runs three nodes under faults, and judges what their clients saw. Start it with ./run."""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import verdicts
from clients import KINDS, Ledger, Subject
from faults import FAULTS, Episode, strike

from cluster import Cluster

# Small, so that snapshots are frequent.
DIRECTIVES = ["--auto-aof-rewrite-min-size", "64kb"]
QUIET_SECONDS = 2


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--program", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3, help="times that each fault strikes")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--seed", type=int, default=1, help="for the order and the operations")
    parser.add_argument(
        "--untimed", action="store_true", help="do not judge how soon the nodes react to a fault"
    )
    return parser.parse_args()


def torment(cluster: Cluster, names: list[str], dice: random.Random) -> list[Episode]:
    episodes = []
    for name in names:
        time.sleep(QUIET_SECONDS + dice.random())
        leader = cluster.leader_of(dice.choice(cluster.shards))
        print(f"{time.strftime('%X')} {name} {leader.host}", file=sys.stderr)
        episodes.append(strike(cluster, name, leader))
    return episodes


def main() -> bool:
    arguments = parse_arguments()
    if os.getpid() != 1:
        sys.exit("This changes the network, so start it with ./run, which gives it its own.")
    # The first process of a namespace gets only the signals that it handles. The rest end with it.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    dice = random.Random(arguments.seed)
    names = arguments.faults * arguments.rounds
    dice.shuffle(names)
    directory = Path(tempfile.mkdtemp(prefix="millrace-faults-"))
    print(f"Logs and data stay in {directory} if the run fails.", file=sys.stderr)
    cluster = Cluster(arguments.program, directory, DIRECTIVES)

    subjects = [(shard, Subject(shard, kind)) for shard in cluster.shards for kind in KINDS]
    ledgers = [Ledger(shard) for shard in cluster.shards]
    stop = threading.Event()
    with ThreadPoolExecutor(len(cluster.nodes) * (len(subjects) + len(ledgers))) as pool:
        clients = [
            pool.submit(subject.work, home, dice.random(), stop)
            for shard, subject in subjects
            for home in shard.replicas
        ]
        clients += [
            pool.submit(each.work, at, stop) for each in ledgers for at in each.shard.replicas
        ]
        try:
            episodes = torment(cluster, names, dice)
        finally:
            stop.set()
    for client in clients:
        client.result()

    timed = not arguments.untimed
    findings = [verdicts.survived(episode, ledgers, timed) for episode in episodes]
    findings += [verdicts.nothing_lost(cluster, ledger) for ledger in ledgers]
    for node in cluster.nodes:
        node.kill()
    histories = {key: each for _, subject in subjects for key, each in subject.histories.items()}
    findings += [verdicts.linearizable(histories), verdicts.checker_rejects_corruption(histories)]
    print(f"{findings.count(True)} passed, {findings.count(False)} failed")
    if all(findings):
        shutil.rmtree(directory)
    return all(findings)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
