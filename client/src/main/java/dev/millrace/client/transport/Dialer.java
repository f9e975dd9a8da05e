package dev.millrace.client.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import java.io.File;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;

/** Makes watched connections through Lettuce, with the credentials and TLS that a URL asks for. */
final class Dialer implements AutoCloseable {
  /** The watchdog ends a handshake sooner if the fault is the connection's. */
  private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(60);

  private static final Duration TRIAL_TIMEOUT = Duration.ofSeconds(3);
  private static final long MAX_PAUSE_MILLIS = 1000;

  final BrokerUrl url;
  final Watchdog watchdog;

  private final Executor loop;
  private final ClientResources resources;
  private final RedisClient lettuce;
  private final Set<EventLoop> ioLoops = ConcurrentHashMap.newKeySet();
  private final Queue<CompletableFuture<?>> closing = new ConcurrentLinkedQueue<>();

  Dialer(BrokerUrl url, Executor loop) {
    this.url = url;
    this.loop = loop;
    watchdog = new Watchdog(this::tryConnecting, url.timeout.plus(HANDSHAKE_TIMEOUT));
    resources =
        ClientResources.builder()
            .nettyCustomizer(
                new NettyCustomizer() {
                  @Override
                  public void afterChannelInitialized(Channel channel) {
                    ioLoops.add(channel.eventLoop());
                    TrafficMeter.meter(channel);
                  }
                })
            .build();
    lettuce = RedisClient.create(resources);
    // Lettuce neither notices silence nor follows a leader, so it is left to do no more than send.
    lettuce.setOptions(
        ClientOptions.builder()
            .autoReconnect(false)
            .timeoutOptions(TimeoutOptions.create())
            .protocolVersion(ProtocolVersion.RESP2)
            .sslOptions(url.tls ? sslOptions() : SslOptions.create())
            .socketOptions(SocketOptions.builder().keepAlive(true).tcpNoDelay(true).build())
            .build());
  }

  /** Begins to connect. Only the loop may call. */
  Connection connect(Address node) {
    Connection connection = new Connection(this, node);
    watchdog.watch(connection);
    var unused = dial(node, HANDSHAKE_TIMEOUT).whenCompleteAsync(connection::connected, loop);
    return connection;
  }

  /** Closes a connection without waiting. */
  void hangUp(StatefulRedisConnection<byte[], byte[]> connection) {
    CompletableFuture<?> closed = connection.closeAsync();
    closing.add(closed);
    var unused =
        closed.whenComplete((nothing, failure) -> closing.removeIf(CompletableFuture::isDone));
  }

  boolean isIoThread() {
    return ioLoops.stream().anyMatch(EventLoop::inEventLoop);
  }

  /** The pause before the next attempt to connect, after so many that led to no answer. */
  static long pauseMillis(int failures) {
    return Math.min((1L << Math.min(failures, 20)) - 1, MAX_PAUSE_MILLIS);
  }

  static MillraceException translate(Throwable failure, Address node) {
    Throwable root = causes(failure).reduce((outer, inner) -> inner).orElseThrow();
    if (root instanceof MillraceException known) {
      return known;
    }
    String reason = Objects.requireNonNullElse(root.getMessage(), root.toString());
    return root instanceof RedisCommandExecutionException
        ? MillraceException.of(reason, failure)
        : MillraceException.unreachable(node + ": " + reason, failure);
  }

  /** For the failure of a command, as Lettuce gives it. */
  static boolean isErrorReply(Throwable failure) {
    return failure instanceof RedisCommandExecutionException;
  }

  /** Whether a failure to connect, such as a wrong password or certificate, will not pass. */
  static boolean isRejection(MillraceException failure) {
    return failure.isUnreachable()
        ? causes(failure).anyMatch(Dialer::isTlsMismatch)
        : Stream.of("LOADING", "BUSY", "ERR max number of clients")
            .noneMatch(String.valueOf(failure.getMessage())::startsWith);
  }

  @Override
  public void close() {
    // Lettuce would close these a second time, and warn of that.
    closing.forEach(
        closed ->
            closed.handle((nothing, failure) -> true).completeOnTimeout(false, 1, SECONDS).join());
    // Unlike shutdown(), this does not fail on an interrupted thread.
    lettuce.shutdownAsync().exceptionally(failure -> null).join();
    resources.shutdown(0, 2, SECONDS).awaitUninterruptibly();
  }

  private CompletableFuture<?> tryConnecting(Address node) {
    return dial(node, TRIAL_TIMEOUT)
        .thenAccept(this::hangUp)
        .copy()
        .orTimeout(TRIAL_TIMEOUT.toMillis(), MILLISECONDS);
  }

  /** The handshake has a command in it, so success shows that the broker answers. */
  private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> dial(
      Address node, Duration timeout) {
    try {
      return lettuce
          .connectAsync(ByteArrayCodec.INSTANCE, url.toLettuce(node, timeout))
          .toCompletableFuture();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
  }

  private static boolean isTlsMismatch(Throwable cause) {
    return cause instanceof NotSslRecordException
        || cause instanceof GeneralSecurityException
        || (cause instanceof SSLHandshakeException
            && !(cause instanceof SslHandshakeTimeoutException));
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
}
