"""The command line that both ways of scheduling share."""

import argparse
import os
from collections.abc import Callable, Iterator

import redis


def run(
    schedule: Callable[[redis.Redis, float, str], None],
    due_messages: Callable[[redis.Redis], Iterator[str]],
) -> None:
    parser = argparse.ArgumentParser()
    actions = parser.add_subparsers(dest="action", required=True)
    send = actions.add_parser("send", help="schedule a message")
    send.add_argument("seconds", type=float)
    send.add_argument("text")
    actions.add_parser("deliver", help="print each message when it is due")
    arguments = parser.parse_args()

    url = os.environ.get("REDIS_URL", "redis://localhost:6379")
    client = redis.Redis.from_url(url, decode_responses=True)
    if arguments.action == "send":
        schedule(client, arguments.seconds, arguments.text)
    else:
        for text in due_messages(client):
            print(text, flush=True)
