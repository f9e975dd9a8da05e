import contextlib
import socket

import pytest
import redis

from millrace import HOST, PATIENCE_SECONDS, wait_until


@pytest.mark.parametrize("method", ["POST", "GET", "PUT", "OPTIONS"])
def test_an_http_request_runs_nothing(server, method):
    body = "SET planted 1\r\n*3\r\n$3\r\nSET\r\n$7\r\nplanted\r\n$1\r\n2\r\n"
    head = f"{method} / HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection((HOST, server.port), PATIENCE_SECONDS) as connection:
        connection.sendall((head + body).encode())
        with contextlib.suppress(ConnectionResetError):
            while connection.recv(4096):
                pass  # The server must be the one to close.
    assert server.client().dbsize() == 0


@pytest.mark.parametrize("arguments", [(), ("--appendfsync", "no")], ids=["default", "no"])
def test_sigterm_is_clean_and_keeps_the_data(start_server, arguments):
    server = start_server(*arguments)
    client = server.client()
    client.rpush("list", "a", "b")
    client.set("expiring", "value", exat=4102444800)
    server.client(db=3).set("elsewhere", "kept")
    blocked = client.connection_pool.get_connection()
    blocked.send_command("BLPOP", "nothing", 0)
    wait_until(lambda: client.info("clients")["blocked_clients"] == 1)

    assert server.terminate() == 0
    with pytest.raises(redis.ConnectionError):
        blocked.read_response()

    server.start()
    client = server.client()
    assert client.lrange("list", 0, -1) == ["a", "b"]
    assert client.expiretime("expiring") == 4102444800
    assert server.client(db=3).get("elsewhere") == "kept"
    assert not [word for word in ("Exception", "ERROR", "WARN ") if word in server.log()]
