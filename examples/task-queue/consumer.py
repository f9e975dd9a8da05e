"""Runs queued tasks, oldest first, and waits for more."""

import json
from pathlib import Path
from typing import cast

from tasks import QUEUE, connect, key


def count_words(file: Path) -> tuple[str, str]:
    """Returns the task's status and result."""
    try:
        return "done", f"{len(file.read_bytes().split())} words"
    except OSError as error:
        return "failed", str(error)


def main() -> None:
    client = connect()
    while True:
        _, message = cast(list[str], client.brpop([QUEUE]))
        task = json.loads(message)
        client.set(key(task["id"], "status"), "running")
        status, result = count_words(Path(task["file"]))
        client.mset({key(task["id"], "status"): status, key(task["id"], "result"): result})
        print(f"task {task['id']} {status}", flush=True)


if __name__ == "__main__":
    main()
