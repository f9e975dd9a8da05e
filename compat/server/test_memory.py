"""A server with a small heap refuses what does not fit, and never runs out of heap."""

import contextlib
import itertools
import socket
import struct
import subprocess

import pytest
import redis

from millrace import HOST, PATIENCE_SECONDS, ROOT, Server, wait_until

BATCH = 1000
VALUE = "v" * 1000
# A command that produces for a number, and a consumer's commands that free a batch of numbers.
FLOODS = {
    "string": (lambda i: ("SET", i, VALUE, "EX", 1000), lambda ids: [("DEL", *ids)]),
    "list": (
        lambda i: ("LPUSH", "k", VALUE),
        lambda ids: [("BLMOVE", "k", "working", "RIGHT", "LEFT", 0), ("RPOP", "k", len(ids))],
    ),
    "hash": (lambda i: ("HSET", "k", i, VALUE), lambda ids: [("HDEL", "k", *ids)]),
    "set": (lambda i: ("SADD", "k", f"{i}{VALUE}"), lambda ids: [("SPOP", "k", len(ids))]),
    "zset": (lambda i: ("ZADD", "k", i, f"{i}{VALUE}"), lambda ids: [("ZPOPMIN", "k", len(ids))]),
    "stream": (
        lambda i: ("XADD", "k", f"1-{i}", "f", f"{i}{VALUE}"),
        lambda ids: [
            ("XGROUP", "CREATE", "k", "g", 0),
            ("XREADGROUP", "GROUP", "g", "c", "STREAMS", "k", ">"),
            ("XACKDEL", "k", "g", "IDS", len(ids), *[f"1-{i}" for i in ids]),
        ],
    ),
    "queue": (
        lambda i: ("JOB.ADD", "k", VALUE),
        lambda ids: [("JOB.TAKE", "k", "COUNT", len(ids))],
    ),
}
# Commands that would copy all that a flood has left.
GREEDY = {
    "list": ["LRANGE k 0 -1", "RPOP k 99999", "SORT_RO k BY none", "DUMP k"],
    "hash": ["HGETALL k", "HSCAN k 0 COUNT 99999", "HRANDFIELD k -99999 WITHVALUES"],
    "zset": ["ZPOPMIN k 99999", "ZRANDMEMBER k -99999", "GEORADIUS_RO k 0 0 99999 km"],
    "stream": ["XRANGE k - +", "XREAD STREAMS k 0"],
}


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_OPTS", "-Xmx64m")
        settings = ("--appendfsync", "no", "--spill-to-disk", "no")
        server = Server(tmp_path_factory.mktemp("small"), *settings)
    yield server
    server.kill()


@pytest.fixture
def client(small_server):
    with small_server.client() as client:
        client.flushall()
        await_snapshot(client)
        yield client
        assert client.ping()
    assert "OutOfMemoryError" not in small_server.log()


def await_snapshot(client):
    """Until it ends, a snapshot keeps what has been deleted."""
    wait_until(lambda: not client.info("persistence")["rdb_bgsave_in_progress"])


def run(client, commands):
    batch = client.pipeline(transaction=False)
    for command in commands:
        batch.execute_command(*command)
    return batch.execute()


def flood(client, produce, numbers):
    batches = (map(produce, itertools.islice(numbers, BATCH)) for _ in range(100))
    with pytest.raises(redis.OutOfMemoryError):
        all(run(client, batch) for batch in batches)


@pytest.mark.parametrize("kind", FLOODS)
def test_a_producer_is_refused_while_a_consumer_drains(client, kind):
    produce, consume = FLOODS[kind]
    if kind == "queue":
        client.execute_command("QUEUE.CONFIG", "k", "keep-completed", 0)
    numbers = itertools.count(1)
    flood(client, produce, numbers)
    client.execute_command("BGSAVE", "SCHEDULE")
    replies = run(client, consume(range(1, 2 * BATCH)))
    if kind == "queue":
        run(client, [("JOB.DONE", "k", job[0], job[1]) for job in replies[0]])
    await_snapshot(client)
    run(client, [produce(next(numbers))])
    flood(client, produce, numbers)


def test_schedules_without_a_consumer_leave_room_for_one(client):
    client.execute_command("SCHEDULE.SET", "k", "often", "EVERY", 1, "JOB", VALUE * 1000)
    limit = client.info("memory")["maxmemory"]
    wait_until(lambda: client.info("memory")["used_memory"] > limit)
    with pytest.raises(redis.OutOfMemoryError):
        client.execute_command("JOB.ADD", "k", "x")
    assert client.execute_command("JOB.TAKE", "k")
    client.execute_command("SCHEDULE.DEL", "k", "often")


def test_a_short_command_cannot_ask_for_the_whole_heap(client):
    with pytest.raises(redis.OutOfMemoryError):
        client.setrange("k", 60_000_000, "x")
    transaction = client.pipeline()
    for i in range(200):
        transaction.setrange(i, 400_000, "x")
    with pytest.raises(redis.exceptions.ExecAbortError, match="OOM"):
        transaction.execute()
    assert client.dbsize() == 0


@pytest.fixture
def refused(client):
    def check(*commands):
        changes = client.info("persistence")["rdb_changes_since_last_save"]
        for command in commands:
            with pytest.raises(redis.OutOfMemoryError, match="no room to build"):
                client.execute_command(*(command.split() if isinstance(command, str) else command))
        assert client.info("persistence")["rdb_changes_since_last_save"] <= changes
        assert not client.exists("result")

    return check


def test_a_result_that_would_fill_the_heap_is_refused(client, refused):
    client.set("big1", VALUE * 1000)
    client.rpush("few", *[1] * 500)
    for _ in range(20):
        client.rpush("many", *[1] * 50_000)
    refused("SORT many", "SORT few BY big* ALPHA", "SORT few GET big* STORE result")
    assert client.sort("few", 0, 1) == client.lrange("few", 0, 0)
    client.flushall()
    await_snapshot(client)
    for start in range(0, 700_000, 50_000):
        client.sadd("k", *range(start, start + 50_000))
    refused("SUNION k k", "SUNIONSTORE result k", "COPY k result")
    refused("ZUNION 1 k", "ZDIFF 1 k", "ZINTERSTORE result 1 k")
    refused("SINTER k", "SDIFF k", "SSCAN k 0 COUNT 700000", "SPOP k 699999")
    refused("SRANDMEMBER k 700000", "SRANDMEMBER k 230000", "SRANDMEMBER k -1000000")


@pytest.mark.parametrize("kind", GREEDY)
def test_a_copy_of_a_full_heap_is_refused(client, refused, kind):
    flood(client, FLOODS[kind][0], itertools.count(1))
    refused(*GREEDY[kind])


def test_what_multiplies_a_value_is_refused(client, refused):
    for key in "abc":
        client.setrange(key, 7_000_000, "x")
    client.set("short", "ten bytes.")
    refused("MGET" + " a" * 10_000, "LCS a short")
    with pytest.raises(redis.OutOfMemoryError, match="no room for a string"):
        client.append("a", VALUE * 2000)
    client.flushall()
    await_snapshot(client)
    run(client, [("SET", f"{i}{VALUE * 1000}", "") for i in range(22)])
    refused("KEYS *", "SCAN 0 COUNT 100 MATCH x")
    client.flushall()
    await_snapshot(client)
    # 200 KB that inflate to 18 MB: one literal byte, and then runs of 264.
    packed = b"\x00x" + b"\xe0\xff\x00" * 68_000
    lengths = struct.pack(">BIBI", 0x80, len(packed), 0x80, 1 + 264 * 68_000)
    refused(["RESTORE", "result", 0, b"\x00\xc3" + lengths + packed + b"\x09" + bytes(9)])
    run(client, [("ZADD", "k", i, f"{i}{VALUE * 1000}") for i in range(15)])
    refused("ZRANGESTORE result k 0 -1")


def test_a_transaction_cannot_multiply_a_value(client):
    client.setrange("k", 1_000_000, "x")
    transaction = client.pipeline()
    for _ in range(100):
        transaction.bitop("NOT", "result", "k")
    with pytest.raises(redis.exceptions.ExecAbortError, match="one step's writes"):
        transaction.delete("k").execute()
    assert client.keys() == ["k"]


def test_a_monitor_sees_the_start_of_a_huge_command(small_server, client):
    with socket.create_connection((HOST, small_server.port), PATIENCE_SECONDS) as monitor:
        monitor.sendall(b"MONITOR\r\n")
        with monitor.makefile("rb") as lines:
            lines.readline()
            client.set("k", bytes(7_000_000), ex=100)
            assert lines.readline().endswith(b'(7000000 bytes)" "... (2 more arguments)"\r\n')


def test_a_record_that_outgrows_the_heap_is_undone(client):
    group = VALUE * 1000
    ids = run(client, [("XADD", "k", "*", "f", "v")] * 100)
    client.xgroup_create("k", group, 0)
    while client.xreadgroup(group, "c", {"k": ">"}):
        pass
    with pytest.raises(redis.OutOfMemoryError, match="one step's writes"):
        client.xack("k", group, *ids)
    assert client.set("other", 1)
    assert client.xpending("k", group)["pending"] == 100


def test_many_greedy_connections_beside_full_memory(small_server, client):
    flood(client, FLOODS["list"][0], itertools.count())
    requests = [
        b"LRANGE k 0 -1\r\n",
        b"LRANGE k 0 8000\r\n",
        b"*2\r\n$4\r\nECHO\r\n$7000001\r\n" + b"x" * 7_000_000,
        b"*2\r\n$4\r\nECHO\r\n$7000000\r\n" + b"x" * 7_000_000 + b"\r\n",
        b"MULTI\r\n" + b"GET k\r\n" * 50_000,
        b"".join(b"WATCH %d\r\n" % i for i in range(30_000)),
    ]
    with contextlib.ExitStack() as stack:
        for request in requests * 6:
            address = (HOST, small_server.port)
            connection = stack.enter_context(socket.create_connection(address, PATIENCE_SECONDS))
            with contextlib.suppress(ConnectionError):
                connection.sendall(request)
        wait_until(lambda: client.info("stats")["evicted_clients"] >= 12)
    wait_until(lambda: client.info("memory")["mem_clients_normal"] == 0)


def test_a_smaller_heap_is_a_clear_error_and_loses_nothing(start_server, monkeypatch):
    monkeypatch.setenv("JAVA_OPTS", "-Xmx128m")
    server = start_server()
    # A sorted set cannot move to disk.
    run(server.client(), [("ZADD", "k", i, f"{i}{VALUE * 100}") for i in range(400)])
    assert server.terminate() == 0
    monkeypatch.setenv("JAVA_OPTS", "-Xmx32m")
    with pytest.raises(RuntimeError, match=r"does not fit a Java heap.*larger -Xmx"):
        server.start()
    command = [ROOT / "bin/millrace-server", "--check-data", server.data]
    check = subprocess.run(command, capture_output=True, text=True, check=False)
    assert check.returncode == 4
    assert "larger -Xmx" in check.stderr
    monkeypatch.setenv("JAVA_OPTS", "-Xmx128m")
    server.start()
    assert server.client().zcard("k") == 400
