"""Cluster clients against a cluster of one node."""

import redis

from millrace import HOST


def test_redis_cli_and_redis_py_find_the_node(start_server):
    server = start_server("--cluster-enabled", "yes")
    assert server.cli("-c", "SET", "a", "1") == ["OK"]
    assert server.cli("-c", "MGET", "a", "b")[0].startswith("CROSSSLOT")
    report = server.cli("--cluster", "check", f"{HOST}:{server.port}")
    assert any("All 16384 slots covered" in line for line in report)

    with redis.RedisCluster(HOST, server.port, decode_responses=True) as cluster:
        assert cluster.mget_nonatomic("a", "b") == ["1", None]
