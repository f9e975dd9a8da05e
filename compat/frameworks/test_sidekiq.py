"""Sidekiq, driven through its own API."""

import json
import subprocess
from pathlib import Path

from millrace import PATIENCE_SECONDS, wait_until

JOBS = Path(__file__).with_name("sidekiq_jobs.rb")


def test_a_process_runs_schedules_retries_and_returns_jobs(server, spawn):
    def ruby(expression):
        process = spawn(
            "ruby", "-r", JOBS, "-e", f"puts(({expression}).to_json)", stdout=subprocess.PIPE
        )
        return json.loads(process.communicate(timeout=PATIENCE_SECONDS)[0])

    client = server.client()
    ruby(
        "Note.perform_bulk((1..20).map { [_1.to_s] }); Failure.perform_async;"
        "Note.perform_in(0.5, 'soon'); Note.perform_in(3600, 'later')"
    )
    sidekiq = spawn("sidekiq", "--require", JOBS, "--concurrency", "3", "--timeout", "1")
    notes = {*map(str, range(1, 21)), "soon"}
    wait_until(lambda: client.llen("notes") == len(notes) and client.exists("retry"))
    assert set(client.lrange("notes", 0, -1)) == notes
    wait_until(lambda: client.exists("processes"))
    assert ruby("Sidekiq::ProcessSet.new.map { _1['concurrency'] }") == [3]

    ruby("Sidekiq::RetrySet.new.each(&:add_to_queue); nil")
    wait_until(lambda: client.exists("dead"))
    # An idle thread's last BRPOP could take a job that the shutdown gives back, so leave none.
    ruby("Array.new(3) { Endless.perform_async }")
    wait_until(lambda: client.llen("notes") == len(notes) + 3)
    sidekiq.terminate()
    assert sidekiq.wait(PATIENCE_SECONDS) == 0

    assert ruby(
        "{ dead: Sidekiq::DeadSet.new.map { _1['error_message'] },"
        "  scheduled: Sidekiq::ScheduledSet.new.map(&:args),"
        "  queued: Sidekiq::Queue.new.map(&:klass),"
        "  processes: Sidekiq::Stats.new.processes_size }"
    ) == {
        "dead": ["out of luck"],
        "scheduled": [["later"]],
        "queued": ["Endless"] * 3,
        "processes": 0,
    }
