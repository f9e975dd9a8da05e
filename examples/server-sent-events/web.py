"""A web instance. A message posted to any instance reaches the listeners of all of them."""

import argparse
import contextlib
import os
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import redis

CHANNEL = "announcements"
MAX_MESSAGE_BYTES = 65_536
# Only a write reveals that a listener has left.
HEARTBEAT_SECONDS = 15

broker = redis.Redis.from_url(os.environ.get("REDIS_URL", "redis://localhost:6379"))


def as_event(message: bytes) -> bytes:
    """Gives each line a field of its own, so that no text can end the event or forge another."""
    return b"".join(b"data: " + line + b"\n" for line in message.splitlines()) + b"\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path != "/events":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not length.isdecimal() or int(length) > MAX_MESSAGE_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST, f"Send at most {MAX_MESSAGE_BYTES} bytes")
        else:
            broker.publish(CHANNEL, self.rfile.read(int(length)))
            self.send_response(HTTPStatus.NO_CONTENT)
            self.end_headers()

    def do_GET(self) -> None:
        if self.path != "/events":
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        subscription = broker.pubsub()  # type: ignore[no-untyped-call]
        with subscription, contextlib.suppress(ConnectionError):
            subscription.subscribe(CHANNEL)
            # Once the broker has confirmed, the listener misses nothing.
            subscription.get_message(timeout=None)
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            while True:
                message = subscription.get_message(
                    ignore_subscribe_messages=True, timeout=HEARTBEAT_SECONDS
                )
                self.wfile.write(as_event(message["data"]) if message else b":\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int, help="0 takes a free one")
    with ThreadingHTTPServer(("127.0.0.1", parser.parse_args().port), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/events", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
