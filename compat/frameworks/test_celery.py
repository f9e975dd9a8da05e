"""Celery, with Millrace as its broker and its result store. The worker imports this file."""

import gc
import os

import pytest
from celery import Celery, chord

from millrace import PATIENCE_SECONDS, ROOT, wait_until

app = Celery(broker=os.getenv("REDIS_URL"), backend=os.getenv("REDIS_URL"))
# A result that outlives the server would otherwise spend 20 s on trying to unsubscribe.
app.conf.result_backend_transport_options = {"retry_policy": {"max_retries": 0}}


@app.task(name="add", acks_late=True)
def add(first, second):
    return first + second


@app.task(name="total")
def total(numbers):
    return sum(numbers)


@app.task(name="flaky", bind=True, max_retries=2)
def flaky(task, failures):
    if task.request.retries < failures:
        raise task.retry(countdown=0.05, exc=ValueError("out of luck"))
    return task.request.retries


@pytest.fixture(autouse=True)
def results_unsubscribe_before_the_server_stops(server):
    yield
    gc.collect()


def test_a_worker_runs_workflows_and_retries(server, spawn):
    app.conf.update(broker_url=server.url, result_backend=server.url)
    before_any_worker = add.delay(1, 2)
    worker = spawn("celery", "--app=frameworks.test_celery", "worker", "-c2", cwd=ROOT / "compat")
    assert before_any_worker.get(PATIENCE_SECONDS) == 3

    workflow = chord((add.s(i, i) for i in range(20)), total.s()) | add.s(1)
    assert workflow.delay().get(PATIENCE_SECONDS) == 381
    assert flaky.delay(2).get(PATIENCE_SECONDS) == 2
    with pytest.raises(ValueError, match="out of luck"):
        flaky.delay(3).get(PATIENCE_SECONDS)

    # A worker holds a delayed task unacknowledged, and gives it back when it stops.
    delayed = add.apply_async((0, 0), countdown=3000)
    inspector = app.control.inspect(timeout=PATIENCE_SECONDS, limit=1)
    wait_until(lambda: delayed.id in str(inspector.scheduled()))
    worker.terminate()
    assert worker.wait(PATIENCE_SECONDS) == 0
    with server.client() as client:
        assert any(delayed.id in message for message in client.lrange("celery", 0, -1))
