"""Judges a run. Each function prints what it found, and returns whether that is as promised."""

import itertools
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from clients import UNKNOWN, Ledger, Operation
from faults import Episode

from cluster import Cluster, wait_until

RESUME_SECONDS = 3
CORRUPTIONS_OF_EACH_KIND = 20
CHECKER = Path(__file__).parent / "checker/target"

History = list[Operation]


def _ask_checker(histories: list[History]) -> list[bool]:
    libraries = (CHECKER / "classpath").read_text()
    classes = f"{CHECKER}/classes:{CHECKER}/dependency/bootstrap.jar:{libraries}"
    output = subprocess.check_output(
        ["java", "-cp", classes, "dev.millrace.faults.Checker"],
        input="".join(";".join(map(str, history)) + "\n" for history in histories),
        text=True,
        timeout=600,
    )
    verdicts = [line == "true" for line in output.split()]
    assert len(verdicts) == len(histories)
    return verdicts


def linearizable(histories: dict[str, History]) -> bool:
    verdicts = _ask_checker(list(histories.values()))
    operations = list(itertools.chain.from_iterable(histories.values()))
    print(
        f"linearizable: {sum(verdicts)} of {len(verdicts)} histories, with {len(operations)}"
        f" operations, {sum(each.result == UNKNOWN for each in operations)} of them unanswered"
    )
    for (key, history), verdict in zip(histories.items(), verdicts, strict=True):
        if not verdict:
            print(key, *sorted(history, key=lambda each: each.start), sep="\n  ")
    return bool(verdicts) and all(verdicts)


def _stale_reads(history: History) -> Iterator[tuple[Operation, str]]:
    writes = [each for each in history if each.method == "write"]
    for first, second in itertools.pairwise(writes):
        for read in history:
            if read.method == "read" and first.end < second.start and second.end < read.start:
                yield read, first.arguments[0]


def _lost_elements(history: History) -> Iterator[tuple[Operation, str]]:
    for push, pop in itertools.product(history, repeat=2):
        if pop.method == "pop" and push.arguments == (pop.result,) and push.end < pop.start:
            yield pop, "nil"


def _double_deliveries(history: History) -> Iterator[tuple[Operation, str]]:
    pops = [each for each in history if each.method == "pop" and each.result != "nil"]
    for first, second in itertools.pairwise(pops):
        yield second, first.result


CORRUPTIONS: dict[str, Callable[[History], Iterator[tuple[Operation, str]]]] = {
    "a stale read": _stale_reads,
    "a lost element": _lost_elements,
    "a double delivery": _double_deliveries,
}


def checker_rejects_corruption(histories: dict[str, History]) -> bool:
    """Changes one result in recorded histories, in a way that no order can explain."""
    answered = [h for h in histories.values() if all(each.result != UNKNOWN for each in h)]
    sound = True
    for name, corrupt in CORRUPTIONS.items():
        corrupted = [
            [replace(each, result=result) if each is victim else each for each in history]
            for history in answered
            for victim, result in itertools.islice(corrupt(history), 1)
        ][:CORRUPTIONS_OF_EACH_KIND]
        rejected = _ask_checker(corrupted).count(False)
        print(f"given {name}, the checker rejects {rejected} of {len(corrupted)} histories")
        sound &= 0 < rejected == len(corrupted)
    return sound


def nothing_lost(cluster: Cluster, ledger: Ledger) -> bool:
    copies: list[list[str]] = []

    def replicas_agree() -> bool:
        copies.clear()
        for replica in ledger.shard.replicas:
            cluster.wire.call(replica, "READONLY")
            copies.append(cluster.wire.call(replica, "LRANGE", ledger.key, "0", "-1"))
        return all(copy == copies[0] for copy in copies)

    wait_until(replicas_agree)
    stored = Counter(copies[0])
    acknowledged = [each.value for each in ledger.writes if each.outcome == "acknowledged"]
    lost = sum(value not in stored for value in acknowledged)
    allowed = Counter(each.value for each in ledger.writes if each.outcome != "refused")
    extra = (stored - allowed).total()
    print(
        f"{ledger.key}: {len(acknowledged)} writes acknowledged, {lost} lost;"
        f" {extra} stored twice or although refused; the three replicas agree"
    )
    return bool(acknowledged) and lost == extra == 0


def _longest_gap(ledger: Ledger, since: float, until: float) -> float:
    """Between acknowledgements. One that was on its way at the start does not count."""
    ends = (w.end for w in ledger.writes if w.outcome == "acknowledged" and w.start >= since)
    times = [since, *sorted(end for end in ends if end < until), until]
    return max(later - earlier for earlier, later in itertools.pairwise(times))


def survived(episode: Episode, ledgers: list[Ledger], timed: bool) -> bool:
    during = max(_longest_gap(each, episode.begun, episode.lifted) for each in ledgers)
    after = max(_longest_gap(each, episode.lifted, episode.healed) for each in ledgers)
    sound = not timed or not episode.effect.has_majority or max(during, after) <= RESUME_SECONDS
    report = f"{episode.name}: writes stopped for {during:.2f} s, and {after:.2f} s while it healed"
    if episode.effect.minority:
        hosts = [node.host for node in episode.effect.minority]
        tried = [
            write
            for ledger in ledgers
            for write in ledger.writes
            if write.host in hosts and episode.struck < write.start and write.end < episode.lifted
        ]
        acknowledged = sum(write.outcome == "acknowledged" for write in tried)
        errors = Counter(write.error.split()[0] for write in tried if write.error)
        report += f"; the minority acknowledged {acknowledged} of {len(tried)} {dict(errors)}"
        # A minority refuses writes only once it has noticed, but must never acknowledge one.
        sound &= not acknowledged and (bool(errors) or not timed)
    print(report + ("" if sound else "  FAILED"))
    return sound
