"""Works the jobs of one queue with redis-py, one at a time, until SIGINT or SIGTERM."""

import json
import os
import signal
import socket
import threading
import traceback
import uuid
from collections.abc import Callable
from typing import Any

import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

QUEUE = "word-counts"
LEASE_MS = 30_000
HOLDER = f"{socket.gethostname()}:{os.getpid()}:{uuid.uuid4().hex[:8]}"

# Each command below is safe to resend, so the client may retry until the server is back.
client = redis.Redis.from_url(
    os.environ.get("REDIS_URL", "redis://localhost:6379"),
    protocol=2,
    decode_responses=True,
    retry=Retry(ConstantBackoff(1), -1),
)
call: Callable[..., Any] = client.execute_command


def handle(payload: dict[str, Any], headers: dict[str, str], stop: threading.Event) -> object:
    """Returns the job's result, or raises to fail the attempt. It should end once `stop` is set."""
    stop.wait(payload["pauseSeconds"])
    if not payload["text"]:
        raise ValueError("the text is empty")
    return {"tenant": headers.get("tenant"), "words": len(payload["text"].split())}


def as_map(flat: list[Any]) -> dict[str, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def renew(job_id: str, token: str, stop: threading.Event) -> None:
    """A renewal is also how a worker learns that its job was cancelled or has timed out."""
    while not stop.wait(1):
        if call("JOB.RENEW", QUEUE, LEASE_MS, job_id, token) != ["OK"]:
            stop.set()


def work(job_id: str, token: str, payload: str, headers: dict[str, str]) -> None:
    stop = threading.Event()
    threading.Thread(target=renew, args=(job_id, token, stop), daemon=True).start()
    try:
        ending = ["DONE", job_id, token, json.dumps(handle(json.loads(payload), headers, stop))]
    except Exception as error:  # noqa: BLE001 - Any error fails the attempt, not the worker.
        ending = ["FAIL", job_id, token, str(error), "TRACE", traceback.format_exc()]
    # A job that is lost is acknowledged all the same, which lets the next one of its group start.
    [verdict] = call("JOB.ACK", QUEUE, *ending)
    stop.set()
    print(ending[0] if verdict == "OK" else verdict, job_id, flush=True)


def main() -> None:
    closing = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: closing.set())
    serial = 0
    while not closing.is_set():
        # If a take's reply is lost, the same serial gets the same job again.
        serial += 1
        options = ["LEASE", LEASE_MS, "BLOCK", 1000, "HOLDER", HOLDER, "SERIAL", serial, "DETAILS"]
        for job_id, token, _name, payload, _attempt, details in call("JOB.TAKE", QUEUE, *options):
            work(job_id, token, payload, as_map(as_map(details).get("headers", [])))


if __name__ == "__main__":
    main()
