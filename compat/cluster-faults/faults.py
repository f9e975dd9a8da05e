"""The faults. Each strikes a node that leads a shard, lasts a while, and is then undone."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from cluster import Cluster, Node, wait_until

FAULT_SECONDS = 5


@dataclass(frozen=True)
class Effect:
    """What must hold while a fault lasts."""

    minority: tuple[Node, ...] = ()
    has_majority: bool = True


@dataclass(frozen=True)
class Episode:
    name: str
    effect: Effect
    # Just before the fault, once it is in force, just before it is undone, and once all is well.
    begun: float
    struck: float
    lifted: float
    healed: float


Fault = Callable[[Cluster, Node, list[Node]], AbstractContextManager[Effect]]


@contextmanager
def kill(_: Cluster, leader: Node, __: list[Node]) -> Iterator[Effect]:
    leader.kill()
    yield Effect()
    leader.start()


@contextmanager
def pause(_: Cluster, leader: Node, __: list[Node]) -> Iterator[Effect]:
    leader.pause()
    yield Effect()
    leader.resume()


@contextmanager
def isolate(cluster: Cluster, leader: Node, others: list[Node]) -> Iterator[Effect]:
    """The clients still reach it."""
    for other in others:
        cluster.link(leader, other, up=False)
    yield Effect(minority=(leader,))
    for other in others:
        cluster.link(leader, other, up=True)


@contextmanager
def cut_link(cluster: Cluster, leader: Node, others: list[Node]) -> Iterator[Effect]:
    """Two nodes lose each other, and the third reaches both."""
    cluster.link(leader, others[0], up=False)
    yield Effect()
    cluster.link(leader, others[0], up=True)


@contextmanager
def fail_disk(_: Cluster, leader: Node, __: list[Node]) -> Iterator[Effect]:
    leader.let_write(False)
    yield Effect()
    leader.let_write(True)


@contextmanager
def fail_vote(_: Cluster, leader: Node, others: list[Node]) -> Iterator[Effect]:
    """An election is held in which one voter cannot store its vote."""
    others[0].let_write(False)
    leader.pause()
    yield Effect(has_majority=False)
    leader.resume()
    others[0].let_write(True)


@contextmanager
def pause_majority(_: Cluster, leader: Node, others: list[Node]) -> Iterator[Effect]:
    for other in others:
        other.pause()
    yield Effect(minority=(leader,), has_majority=False)
    for other in others:
        other.resume()


@contextmanager
def kill_all(cluster: Cluster, _: Node, __: list[Node]) -> Iterator[Effect]:
    for node in cluster.nodes:
        node.kill()
    yield Effect(has_majority=False)
    for node in cluster.nodes:
        node.start()


FAULTS: dict[str, Fault] = {
    "kill": kill,
    "pause": pause,
    "isolate": isolate,
    "cut-link": cut_link,
    "fail-disk": fail_disk,
    "fail-vote": fail_vote,
    "pause-majority": pause_majority,
    "kill-all": kill_all,
}


def strike(cluster: Cluster, name: str, leader: Node) -> Episode:
    begun = time.monotonic()
    with FAULTS[name](cluster, leader, [n for n in cluster.nodes if n is not leader]) as effect:
        struck = time.monotonic()
        time.sleep(FAULT_SECONDS)
        lifted = time.monotonic()
    time.sleep(1)
    wait_until(cluster.is_whole)
    return Episode(name, effect, begun, struck, lifted, time.monotonic())
