package dev.millrace.cluster.rpc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.cluster.raft.RaftNode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.grpc.GrpcUtil;
import org.apache.ratis.thirdparty.com.google.common.base.Throwables;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.apache.ratis.thirdparty.io.grpc.stub.ClientCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;

/** Calls what other nodes {@linkplain RaftNode#handle handle}. Any thread may call. */
public final class NodeClient implements AutoCloseable {
  /** The most that a request or a reply may hold. */
  public static final int MAX_MESSAGE_BYTES = 8 << 20;

  /** The node was reached, and its handler failed with this message. */
  public static final class RefusedException extends IOException {
    private static final long serialVersionUID = 1L;

    RefusedException(String message) {
      super(message);
    }
  }

  private static final class UnknownCallException extends IOException {
    private static final long serialVersionUID = 1L;

    UnknownCallException(String message) {
      super(message);
    }
  }

  private final SslContext tls;
  private final Map<String, ManagedChannel> channels = new HashMap<>();
  private boolean closed;

  public NodeClient(ClusterKey key) {
    this(key.tls());
  }

  public NodeClient(GrpcTlsConfig config) {
    tls = GrpcUtil.buildSslContextForClient(config);
  }

  /**
   * Sends one request, once. Calls under way together may arrive in any order. The result completes
   * on a pool's thread, and fails with an {@link IOException} that names the cause.
   */
  public CompletableFuture<byte[]> call(
      String address, String name, byte[] request, Duration timeout) {
    return call(address, CallService.method(name), request, timeout);
  }

  /** Calls any method of another node, such as one of Ratis's, for its first reply. */
  public <Q, R> CompletableFuture<R> call(
      String address, MethodDescriptor<Q, R> method, Q request, Duration timeout) {
    ManagedChannel channel;
    try {
      channel = channelTo(address);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
    CompletableFuture<R> result = new CompletableFuture<>();
    ClientCalls.asyncUnaryCall(
        channel.newCall(
            method, CallOptions.DEFAULT.withDeadlineAfter(timeout.toNanos(), NANOSECONDS)),
        request,
        new StreamObserver<>() {
          @Override
          public void onNext(R reply) {
            result.complete(reply);
          }

          @Override
          public void onError(Throwable failure) {
            Status status = Status.fromThrowable(failure);
            if (status.getCode() == Status.Code.UNAVAILABLE
                || status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
              forget(address, channel);
            }
            result.completeExceptionally(explain(address, status));
          }

          @Override
          public void onCompleted() {}
        });
    return result;
  }

  @Override
  public synchronized void close() {
    closed = true;
    channels.values().forEach(ManagedChannel::shutdownNow);
    channels.clear();
  }

  public synchronized ManagedChannel channelTo(String address) throws IOException {
    if (closed) {
      throw new IOException("this node is closed");
    }
    try {
      return channels.computeIfAbsent(
          address,
          unused ->
              NettyChannelBuilder.forTarget(GrpcTarget.of(address))
                  .proxyDetector(target -> null)
                  .disableServiceConfigLookUp()
                  .sslContext(tls)
                  .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                  .disableRetry()
                  .build());
    } catch (IllegalArgumentException e) {
      throw new IOException(address + " is no host and port", e);
    }
  }

  /** Whether a call failed because the node lacks it, or cannot read what this one stores. */
  public static boolean isTooOld(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    return root instanceof PeerFormat.TooOldException || root instanceof UnknownCallException;
  }

  /** The next call connects anew, rather than wait out the backoff of gRPC or TCP. */
  private synchronized void forget(String address, ManagedChannel channel) {
    if (channels.remove(address, channel)) {
      channel.shutdown();
    }
  }

  private static IOException explain(String address, Status status) {
    String why = String.valueOf(status.getDescription());
    if (status.getCode() == Status.Code.ABORTED) {
      return new RefusedException(why);
    }
    if (status.getCode() == Status.Code.UNIMPLEMENTED) {
      return new UnknownCallException("Cannot call the node at " + address + ": " + why);
    }
    if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      why = "no answer in time";
    }
    for (Throwable cause = status.getCause(); cause != null; cause = cause.getCause()) {
      if (cause instanceof SSLException) {
        why =
            Throwables.getRootCause(cause) instanceof PeerFormat.TooOldException tooOld
                ? tooOld.getMessage()
                : "it has another cluster key, or is no node";
        break;
      }
      why = cause.getMessage() == null ? why : cause.getMessage();
    }
    return new IOException("Cannot call the node at " + address + ": " + why, status.getCause());
  }
}
