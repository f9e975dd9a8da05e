"""The connection and the key names that the three programs share."""

import os

import redis

QUEUE = "tasks"


def connect() -> redis.Redis:
    url = os.environ.get("REDIS_URL", "redis://localhost:6379")
    return redis.Redis.from_url(url, decode_responses=True)


def key(task_id: str, field: str) -> str:
    return f"task:{task_id}:{field}"
