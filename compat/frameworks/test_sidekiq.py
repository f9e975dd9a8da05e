"""Sidekiq, driven through its own API."""

import json
import subprocess
import time
from pathlib import Path

from millrace import PATIENCE_SECONDS, wait_until

JOBS = Path(__file__).with_name("sidekiq_jobs.rb")
PARCELS_PER_MB = 512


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


def test_a_backlog_larger_than_memory_drains(start_server, spawn, pytestconfig, monkeypatch):
    megabytes = pytestconfig.getoption("backlog_mb")
    if megabytes:
        monkeypatch.setenv("JAVA_OPTS", "-Xmx256m")
    server = start_server() if megabytes else start_server("--maxmemory", "1mb")
    count = (megabytes or 4) * PARCELS_PER_MB
    client = server.client()
    on_server = ("env", f"REDIS_URL={server.url}")

    def report(phase):
        info = client.info()
        names = ("used_memory_human", "spilled_data_human", "used_disk_human")
        print(phase, {name: info[name] for name in names})

    assert spawn(*on_server, "ruby", "-r", JOBS, "-e", f"Parcel.post({count})").wait() == 0
    assert client.llen("queue:default") == count
    report("full")

    spawn(*on_server, "sidekiq", "--require", JOBS, "--concurrency", "25")
    done = 0
    while done < count:
        wait_until(lambda before=done: client.bitcount("parcels") > before)
        time.sleep(0.1)
        done = client.bitcount("parcels")
    assert client.exists("queue:default", "retry") == 0
    report("drained")
