"""Schedules messages in a sorted set, whose scores are their due times."""

import time
import uuid
from collections.abc import Iterator
from typing import cast

import redis

import cli

SCHEDULE = "schedule"
DOORBELL = "schedule-changed"
LONGEST_WAIT_SECONDS = 60
# A timeout of 0 would wait for ever.
SHORTEST_WAIT_SECONDS = 0.001


def schedule(client: redis.Redis, seconds: float, text: str) -> None:
    with client.pipeline(transaction=True) as together:
        # The prefix keeps equal texts apart.
        together.zadd(SCHEDULE, {f"{uuid.uuid4()} {text}": time.time() + seconds})
        together.lpush(DOORBELL, "ring")
        together.ltrim(DOORBELL, 0, 0)
        together.execute()


def due_messages(client: redis.Redis) -> Iterator[str]:
    while True:
        first = cast(list[tuple[str, float]], client.zrange(SCHEDULE, 0, 0, withscores=True))
        wait = first[0][1] - time.time() if first else LONGEST_WAIT_SECONDS
        if wait > 0:
            client.blpop([DOORBELL], min(wait + SHORTEST_WAIT_SECONDS, LONGEST_WAIT_SECONDS))
        elif client.zrem(SCHEDULE, first[0][0]):  # Only one deliverer can remove it.
            yield first[0][0].partition(" ")[2]


if __name__ == "__main__":
    cli.run(schedule, due_messages)
