"""RQ, with a forking worker and its scheduler."""

from datetime import timedelta

from redis import Redis
from rq import Queue, Retry, Worker
from rq.command import send_shutdown_command, send_stop_job_command

from millrace import PATIENCE_SECONDS, wait_until


def test_a_worker_runs_dependent_scheduled_and_failing_jobs(server, spawn):
    connection = Redis.from_url(server.url)
    queue = Queue(connection=connection)
    parent = queue.enqueue("math.factorial", 5)
    child = queue.enqueue("operator.add", 1, 2, depends_on=parent)
    soon = queue.enqueue_in(timedelta(seconds=1), "operator.neg", 7)
    later = queue.enqueue_in(timedelta(hours=1), "operator.neg", 8)
    failing = queue.enqueue("math.sqrt", -1, retry=Retry(max=2))
    assert child.is_deferred

    process = spawn("rq", "worker", "--with-scheduler", "--url", server.url)
    wait_until(lambda: child.is_finished and soon.is_finished and failing.is_failed)
    assert [job.return_value() for job in (parent, child, soon)] == [120, 3, -7]
    assert "math domain error" in failing.latest_result().exc_string
    assert queue.failed_job_registry.get_job_ids() == [failing.id]
    assert queue.scheduled_job_registry.get_job_ids() == [later.id]

    endless = queue.enqueue("time.sleep", 3600)
    wait_until(lambda: endless.is_started)
    send_stop_job_command(connection, endless.id)
    wait_until(lambda: endless.is_stopped)

    # RQ stops an idle worker by raising an exception wherever it is, so let it come to rest.
    wait_until(lambda: connection.info("clients")["blocked_clients"] == 1)
    (worker,) = Worker.all(connection)
    assert worker.successful_job_count == 3
    send_shutdown_command(connection, worker.name)
    assert process.wait(PATIENCE_SECONDS) == 0
    assert Worker.count(connection) == 0
