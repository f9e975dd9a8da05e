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
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Makes Lettuce's connections, with the credentials and TLS that a URL asks for. */
final class Dialer implements AutoCloseable {
  private static final Duration MAX_RECONNECT_DELAY = Duration.ofSeconds(1);

  final RedisURI uri;
  final Address address;

  private final ClientResources resources;
  private final RedisClient lettuce;
  private final Queue<CompletableFuture<?>> closing = new ConcurrentLinkedQueue<>();

  Dialer(String url) {
    uri = parse(url);
    address = new Address(String.valueOf(uri.getHost()), uri.getPort());
    resources =
        ClientResources.builder()
            .reconnectDelay(Delay.exponential(Duration.ZERO, MAX_RECONNECT_DELAY, 2, MILLISECONDS))
            .nettyCustomizer(new ResetAsClose())
            .build();
    lettuce = RedisClient.create(resources);
    lettuce.setOptions(options().timeoutOptions(TimeoutOptions.enabled()).build());
  }

  /** From now on a lost connection fails its commands, and Lettuce times none out. */
  void leaveResendingToCaller() {
    lettuce.setOptions(
        options().autoReconnect(false).timeoutOptions(TimeoutOptions.create()).build());
  }

  StatefulRedisConnection<byte[], byte[]> connect() {
    try {
      return lettuce.connect(ByteArrayCodec.INSTANCE, uri);
    } catch (RedisException e) {
      throw translate(e, address);
    }
  }

  CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connectAsync(Address node) {
    try {
      RedisURI there = RedisURI.builder(uri).withHost(node.host()).withPort(node.port()).build();
      return lettuce.connectAsync(ByteArrayCodec.INSTANCE, there).toCompletableFuture();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Closes a connection without waiting. */
  void hangUp(StatefulRedisConnection<byte[], byte[]> connection) {
    CompletableFuture<?> closed = connection.closeAsync();
    closing.add(closed);
    var unused =
        closed.whenComplete((nothing, failure) -> closing.removeIf(CompletableFuture::isDone));
  }

  /** The future fails with Lettuce's own exceptions, which are for {@link #translate}. */
  static CompletableFuture<Response> dispatch(
      StatefulRedisConnection<byte[], byte[]> connection, Request request) {
    AsyncCommand<byte[], byte[], Response> command = new AsyncCommand<>(new WireCommand(request));
    connection.dispatch(command);
    return command;
  }

  static MillraceException translate(Throwable failure, Address node) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String reason = Objects.requireNonNullElse(root.getMessage(), root.toString());
    return root instanceof RedisCommandExecutionException
        ? new MillraceException(reason, failure)
        : MillraceException.unreachable(node + ": " + reason, failure);
  }

  @Override
  public void close() {
    // Lettuce would close these a second time, and warn of that.
    closing.forEach(
        closed ->
            closed.handle((nothing, failure) -> true).completeOnTimeout(false, 1, SECONDS).join());
    lettuce.shutdown();
    resources.shutdown(0, 2, SECONDS).awaitUninterruptibly();
  }

  private ClientOptions.Builder options() {
    return ClientOptions.builder()
        .protocolVersion(ProtocolVersion.RESP2)
        .sslOptions(uri.isSsl() ? sslOptions() : SslOptions.create())
        .socketOptions(SocketOptions.builder().keepAlive(true).tcpNoDelay(true).build());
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

  @SuppressWarnings("UnusedException") // Its message would repeat the password.
  private static RedisURI parse(String url) {
    try {
      return RedisURI.create(url);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "the URL is not of the form redis://[user:password@]host[:port][/database], or rediss://");
    }
  }
}
