"""One producer and one worker on a sharded queue, and what must hold while its cluster changes."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from local_cluster import SLOTS, ClusterView, Program

QUEUE = "steps"


class ShardedLoad(Program):
    """It makes its clients and its worker once, and knows only the address that it starts with."""

    def __init__(
        self, directory: Path, java: Callable[[str], list[str]], cluster: ClusterView
    ) -> None:
        super().__init__(directory / "sharded.log", *java("ShardedLoad"), cluster.url, QUEUE)

    def waits(self) -> list[float]:
        """For each round so far, the most seconds from adding a job to running it."""
        rounds = re.findall(r"^millrace ok (\d+)\n", self.running_output(), re.MULTILINE)
        return [int(millis) / 1000 for millis in rounds]

    def finish_and_check(self, cluster: ClusterView) -> int:
        """Every job must have run once, and in its group's order. Returns how many there were."""
        assert self.finish() == 0, self.output()[-3000:]
        out_of_order = re.findall("millrace wrong .*", self.output())
        assert not out_of_order, out_of_order
        [added] = map(int, re.findall(r"millrace added (\d+)", self.output()))
        counts = cluster.counts_of(QUEUE)
        assert counts["total-added"] == counts["total-completed"] == added, (added, counts)
        return added


def check_shares_are_even(shard_of_each_slot: list[frozenset[str]], shards: int) -> None:
    shares = list(Counter(shard_of_each_slot).values())
    assert len(shares) == shards, shares
    assert all(abs(share * shards / SLOTS - 1) <= 0.15 for share in shares), shares


def check_only_a_new_shard_took_slots(
    before: list[frozenset[str]], after: list[frozenset[str]]
) -> int:
    """Returns how many it took."""
    heirs = [new for old, new in zip(before, after, strict=True) if new != old]
    assert 0 < len(heirs) <= 0.3 * SLOTS, len(heirs)
    assert set(heirs) == set(after) - set(before), Counter(heirs)
    check_shares_are_even(after, len(set(before)) + 1)
    return len(heirs)
