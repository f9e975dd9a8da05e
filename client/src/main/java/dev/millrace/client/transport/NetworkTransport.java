package dev.millrace.client.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import java.io.File;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reaches a broker through Lettuce. A lost connection is made anew, and its unanswered commands are
 * sent again until they time out.
 */
public final class NetworkTransport implements Transport {
  private static final Duration MAX_RECONNECT_DELAY = Duration.ofSeconds(1);

  private final RedisURI uri;
  private final ClientResources resources;
  private final RedisClient lettuce;
  private final StatefulRedisConnection<byte[], byte[]> shared;

  /**
   * Connects to {@code redis://[user:password@]host[:port][/database][?timeout=60s]}, or to {@code
   * rediss://} for TLS.
   *
   * @throws MillraceException if the broker cannot be reached, or refuses the credentials
   */
  public NetworkTransport(String url) {
    uri = parse(url);
    resources =
        ClientResources.builder()
            .reconnectDelay(Delay.exponential(Duration.ZERO, MAX_RECONNECT_DELAY, 2, MILLISECONDS))
            .nettyCustomizer(new ResetAsClose())
            .build();
    lettuce = RedisClient.create(resources);
    lettuce.setOptions(
        ClientOptions.builder()
            .protocolVersion(ProtocolVersion.RESP2)
            .timeoutOptions(TimeoutOptions.enabled())
            .sslOptions(uri.isSsl() ? sslOptions() : SslOptions.create())
            .socketOptions(SocketOptions.builder().keepAlive(true).tcpNoDelay(true).build())
            .build());
    try {
      shared = connect();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    return send(shared, request);
  }

  /** Netty takes the JVM's trust store by itself, but not its key store. */
  private static SslOptions sslOptions() {
    SslOptions.Builder options = SslOptions.builder();
    String keyStore = System.getProperty("javax.net.ssl.keyStore", "");
    if (new File(keyStore).isFile()) {
      options.keystore(
          new File(keyStore),
          System.getProperty("javax.net.ssl.keyStorePassword", "").toCharArray());
    }
    return options.build();
  }

  private CompletableFuture<Response> send(
      StatefulRedisConnection<byte[], byte[]> connection, Request request) {
    AsyncCommand<byte[], byte[], Response> command = new AsyncCommand<>(new WireCommand(request));
    connection.dispatch(command);
    return command.exceptionally(
        failure -> {
          throw translate(failure);
        });
  }

  @Override
  public Line openLine() {
    return new NetworkLine();
  }

  @Override
  public boolean resends() {
    return true;
  }

  @Override
  public void close() {
    lettuce.shutdown();
    resources.shutdown(0, 2, SECONDS).awaitUninterruptibly();
  }

  @SuppressWarnings("UnusedException") // Its message would repeat the password.
  private static RedisURI parse(String url) {
    try {
      return RedisURI.create(url);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "the URL is not of the form redis://[user:password@]host[:port][/database], or rediss://");
    }
  }

  private StatefulRedisConnection<byte[], byte[]> connect() {
    try {
      return lettuce.connect(ByteArrayCodec.INSTANCE, uri);
    } catch (RedisException e) {
      throw translate(e);
    }
  }

  private MillraceException translate(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String reason = Objects.requireNonNullElse(root.getMessage(), root.toString());
    return root instanceof RedisCommandExecutionException
        ? new MillraceException(reason, failure)
        : MillraceException.unreachable(
            uri.getHost() + ":" + uri.getPort() + ": " + reason, failure);
  }

  /** Connects on first use, and again after a failure, as the connection may be dead unnoticed. */
  private final class NetworkLine implements Line {
    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile boolean closed;

    @Override
    public Response call(Request request) {
      try {
        StatefulRedisConnection<byte[], byte[]> open = connection;
        if (open == null && !closed) {
          open = connect();
          open.setTimeout(uri.getTimeout().plus(MAX_BLOCK));
          connection = open;
        }
        if (open == null || closed) {
          throw MillraceException.unreachable("the connection is closed", null);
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
