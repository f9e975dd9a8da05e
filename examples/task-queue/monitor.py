"""Lists every task with its status and result."""

from typing import cast

from tasks import connect, key


def main() -> None:
    client = connect()
    # A set, because SCAN may return a key twice.
    task_ids = {name.split(":")[1] for name in client.scan_iter(match=key("*", "status"))}
    for task_id in sorted(task_ids, key=int):
        fields = client.mget(key(task_id, "status"), key(task_id, "result"))
        print(task_id, *filter(None, cast(list[str | None], fields)))


if __name__ == "__main__":
    main()
