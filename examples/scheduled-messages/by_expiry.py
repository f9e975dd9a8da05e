"""Schedules each message as an expiring key, with a twin that still has the text afterwards."""

import uuid
from collections.abc import Iterator
from typing import cast

import redis

import cli

TIMER = "message:"
BACKUP = "backup-"


def schedule(client: redis.Redis, seconds: float, text: str) -> None:
    timer = f"{TIMER}{uuid.uuid4()}"
    with client.pipeline(transaction=True) as together:
        together.set(BACKUP + timer, text)
        together.set(timer, "", px=max(1, round(seconds * 1000)))
        together.execute()


def expired_timers(client: redis.Redis) -> Iterator[str]:
    client.config_set("notify-keyspace-events", "Ex")
    events = client.pubsub()  # type: ignore[no-untyped-call]
    events.subscribe(f"__keyevent@{client.get_connection_kwargs().get('db', 0)}__:expired")
    for event in events.listen():
        if event["type"] == "subscribe":
            # Events are not kept, so look for the timers that ran out while nobody listened.
            for backup in client.scan_iter(match=f"{BACKUP}{TIMER}*"):
                timer = backup.removeprefix(BACKUP)
                if not client.exists(timer):
                    yield timer
        elif event["data"].startswith(TIMER):
            yield event["data"]


def due_messages(client: redis.Redis) -> Iterator[str]:
    for timer in expired_timers(client):
        # Every deliverer hears the event, and only one gets the text.
        text = cast(str | None, client.getdel(BACKUP + timer))
        if text is not None:
            yield text


if __name__ == "__main__":
    cli.run(schedule, due_messages)
