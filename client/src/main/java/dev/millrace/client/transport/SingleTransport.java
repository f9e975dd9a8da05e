package dev.millrace.client.transport;

import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The way to one broker. Lettuce reconnects and resends. */
final class SingleTransport implements Transport {
  private final Dialer dialer;
  private final StatefulRedisConnection<byte[], byte[]> shared;

  SingleTransport(Dialer dialer) {
    this.dialer = dialer;
    shared = dialer.connect();
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    return send(shared, request);
  }

  private CompletableFuture<Response> send(
      StatefulRedisConnection<byte[], byte[]> connection, Request request) {
    return Dialer.dispatch(connection, request)
        .exceptionally(
            failure -> {
              throw Dialer.translate(failure, dialer.address);
            });
  }

  @Override
  public Line openLine() {
    return new SingleLine();
  }

  @Override
  public boolean resends() {
    return true;
  }

  @Override
  public void close() {
    shared.close();
  }

  /** Connects on first use, and again after a failure, as the connection may be dead unnoticed. */
  private final class SingleLine implements Line {
    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile boolean closed;

    @Override
    public Response call(Request request) {
      try {
        StatefulRedisConnection<byte[], byte[]> open = connection;
        if (open == null && !closed) {
          open = dialer.connect();
          open.setTimeout(dialer.uri.getTimeout().plus(MAX_BLOCK));
          connection = open;
        }
        if (open == null || closed) {
          throw MillraceException.closed();
        }
        return MillraceException.await(send(open, request));
      } catch (MillraceException e) {
        disconnect();
        throw e;
      }
    }

    @Override
    public void close() {
      closed = true;
      disconnect();
    }

    private synchronized void disconnect() {
      if (connection != null) {
        connection.close();
        connection = null;
      }
    }
  }
}
