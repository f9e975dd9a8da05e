"""Jedis, Lettuce, Redisson, Spring Data Redis and Spring Session."""

from pathlib import Path


def test_java_frameworks(spawn):
    project = Path(__file__).parent / "java"
    assert spawn("mvn", "--batch-mode", "--no-transfer-progress", "verify", cwd=project).wait() == 0
