"""redis-py's own machinery: pipelines, locks, listeners, the cache and asyncio."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis.asyncio
from redis.cache import CacheConfig

from millrace import PATIENCE_SECONDS, wait_until


@pytest.fixture(params=[2, 3], ids=["resp2", "resp3"])
def client(server, request):
    with server.client(protocol=request.param) as client:
        yield client


def test_transactions_and_locks_lose_no_update(client):
    def add_optimistically(pipe):
        seen = int(pipe.get("watched") or 0)
        pipe.multi()
        pipe.set("watched", seen + 1)

    def work(_):
        client.transaction(add_optimistically, "watched")
        with client.lock("lock", timeout=3600, sleep=0.001) as lock:
            lock.extend(1)
            client.set("locked", int(client.get("locked") or 0) + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(40)))
    assert client.mget("watched", "locked", "lock") == ["40", "40", None]


def test_a_pipeline_fills_what_the_iterators_walk(client):
    fields = {f"field{i}": str(i) for i in range(1000)}
    pipe = client.pipeline(transaction=False)
    for name, value in fields.items():
        pipe.hset("hash", name, value).zadd("ranks", {name: int(value)}).set(name, value)
    pipe.execute()
    assert dict(client.hscan_iter("hash")) == fields
    assert dict(client.zscan_iter("ranks", score_cast_func=int))["field999"] == 999
    assert set(client.scan_iter("field*")) == set(fields)


def test_a_script_is_loaded_again_after_a_flush(client):
    spend = client.register_script("return redis.call('decrby', KEYS[1], ARGV[1])")
    assert spend(["credit"], [3]) == -3
    client.script_flush()
    assert spend(["credit"], [4]) == -7


def test_its_parsers_read_the_reports(client):
    client.client_setname("reporter")
    client.xadd("events", {"kind": "click"}, id="1-1")
    client.xgroup_create("events", "readers", id="0")
    client.xreadgroup("readers", "one", {"events": ">"})
    assert client.client_info()["name"] == "reporter"
    assert client.info()["db0"]["keys"] == 1
    assert client.memory_stats()["keys.count"] == 1
    assert client.command()["get"]["arity"] == 2
    assert client.xinfo_stream("events")["last-entry"] == ("1-1", {"kind": "click"})
    assert client.xpending("events", "readers")["consumers"] == [{"name": "one", "pending": 1}]
    with client.monitor() as monitor:
        client.get("observed")
        assert any(each["command"] == "GET observed" for each in monitor.listen())


def test_its_cache_serves_a_key_until_another_client_writes_it(server):
    with server.client() as other, server.client(protocol=3, cache_config=CacheConfig()) as client:
        other.set("cached", "old")
        other.config_resetstat()
        assert [client.get("cached") for _ in range(3)] == ["old"] * 3
        assert other.info("commandstats")["cmdstat_get"]["calls"] == 1
        other.set("cached", "new")
        wait_until(lambda: client.get("cached") == "new")


def test_asyncio_tasks_pass_work_through_a_list_and_a_channel(server):
    async def relay(client):
        _, job = await client.blpop("jobs")
        await client.publish("done", job)

    async def main():
        async with redis.asyncio.from_url(server.url) as client, client.pubsub() as listener:
            await listener.subscribe("done")
            messages = listener.listen()
            await anext(messages)
            await asyncio.gather(*(relay(client) for _ in range(5)), client.rpush("jobs", *"abcde"))
            return sorted([(await anext(messages))["data"].decode() for _ in range(5)])

    assert asyncio.run(asyncio.wait_for(main(), PATIENCE_SECONDS)) == list("abcde")
