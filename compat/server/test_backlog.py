"""All that reads or writes a whole data set works on one that is several times the heap."""

import subprocess

import pytest

from millrace import PATIENCE_SECONDS, QUICK_JVM, ROOT, Server

SMALL_HEAP, LARGE_HEAP = "-Xmx48m", "-Xmx1g"
# Each kind of value alone is larger than the small heap.
ITEMS, ITEM_BYTES = 500, 100_000
SETTINGS = ("--appendfsync", "no", "--rdb-export-format", "millrace")


def payload(number):
    return f"{number:<{ITEM_BYTES}}"


def fill(server):
    with server.client() as client:
        for n in range(ITEMS):
            client.set(n, payload(n))
            client.rpush("list", payload(n))
            client.xadd("stream", {"data": payload(n)}, f"1-{n}")
            client.execute_command("JOB.ADD", "queue", payload(n), "ID", f"job{n}")


def check(server):
    with server.client() as client:
        assert client.dbsize() == ITEMS + 3
        for n in range(ITEMS):
            job = client.execute_command("JOB.GET", "queue", f"job{n}")
            assert job[job.index("payload") + 1] == payload(n)
            assert client.get(n) == client.lindex("list", n) == payload(n)
            assert client.xrange("stream", f"1-{n}", count=1)[0][1] == {"data": payload(n)}
    assert "OutOfMemoryError" not in server.log()


def run(*command):
    subprocess.run(command, check=True, timeout=PATIENCE_SECONDS)


@pytest.fixture
def use_heap(monkeypatch):
    return lambda heap: monkeypatch.setenv("JAVA_OPTS", " ".join([heap, *QUICK_JVM]))


def test_a_small_heap_loads_checks_salvages_exports_and_imports(
    start_server, use_heap, request, tmp_path
):
    def start_in(directory):
        server = Server(directory, *SETTINGS)
        request.addfinalizer(server.kill)
        return server

    use_heap(LARGE_HEAP)
    original = start_server(*SETTINGS)
    fill(original)
    assert original.client().info("memory")["spilled_data"] == 0
    original.kill()
    use_heap(SMALL_HEAP)

    salvaged, imported = tmp_path / "salvaged", tmp_path / "imported"
    salvage = ("--check-data", original.data, "--salvage-to", salvaged / "data")
    run(ROOT / "bin/millrace-server", *salvage)
    (imported / "data").mkdir(parents=True)
    run(*start_in(salvaged).cli_command("--rdb", str(imported / "data/dump.rdb")))

    check(start_in(imported))
