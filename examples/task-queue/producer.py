"""Queues one task for each file: to count its words."""

import argparse
import json
from pathlib import Path

from tasks import QUEUE, connect, key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    client = connect()
    for file in files:
        task_id = str(client.incr("last-task-id"))
        with client.pipeline(transaction=True) as together:
            together.set(key(task_id, "status"), "queued")
            together.lpush(QUEUE, json.dumps({"id": task_id, "file": str(file)}))
            together.execute()
        print(f"queued task {task_id}")


if __name__ == "__main__":
    main()
