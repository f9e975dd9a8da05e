"""The sample data that the RDB tests share.

Run as a program, it has a server write a fixture for the broker's tests:
python sample.py PORT DUMP_FILE FIXTURE FEATURE...
"""

import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

import redis

FIXTURES = Path(__file__).parents[2] / "broker/src/test/resources/dev/millrace/broker/internal/rdb"


def expand(word: str) -> str:
    repeat = re.fullmatch(r"(\w+)\*(\d+)", word)
    return str(repeat[1]) * int(repeat[2]) if repeat else unquote(word)


def fill(client: redis.Redis, features: Collection[str]) -> None:
    for line in (FIXTURES / "sample.tsv").read_text().splitlines():
        feature, command = line.split("\t")
        if feature == "all" or feature in features:
            client.execute_command(*map(expand, command.split()))  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    port, dump_file, fixture, *wanted = sys.argv[1:]
    server = redis.Redis(port=int(port), protocol=2)
    fill(server, wanted)
    server.save()
    shutil.copyfile(dump_file, FIXTURES / fixture)
