package dev.millrace.cluster.rpc;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.ratis.thirdparty.io.grpc.HandlerRegistry;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerMethodDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCallStreamObserver;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.apache.ratis.util.JavaUtils;
import org.jspecify.annotations.Nullable;

/** Answers {@link NodeClient}'s calls, as gRPC methods beside those of Ratis. */
public final class CallService extends HandlerRegistry {
  private static final MethodDescriptor.Marshaller<byte[]> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
          return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream in) {
          try {
            return in.readAllBytes();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  private final Map<String, ServerMethodDefinition<?, ?>> methods = new ConcurrentHashMap<>();

  static MethodDescriptor<byte[], byte[]> method(String name) {
    return MethodDescriptor.newBuilder(BYTES, BYTES)
        .setType(MethodDescriptor.MethodType.UNARY)
        .setFullMethodName(MethodDescriptor.generateFullMethodName("millrace.Node", name))
        .build();
  }

  public void handle(String name, Function<byte[], CompletableFuture<byte[]>> handler) {
    MethodDescriptor<byte[], byte[]> method = method(name);
    methods.put(
        method.getFullMethodName(),
        ServerMethodDefinition.create(
            method, ServerCalls.asyncUnaryCall((request, out) -> answer(handler, request, out))));
  }

  @Override
  public @Nullable ServerMethodDefinition<?, ?> lookupMethod(
      String name, @Nullable String authority) {
    return methods.get(name);
  }

  private static void answer(
      Function<byte[], CompletableFuture<byte[]>> handler,
      byte[] request,
      StreamObserver<byte[]> out) {
    // Otherwise answering a caller who has given up would throw.
    ((ServerCallStreamObserver<byte[]>) out).setOnCancelHandler(() -> {});
    var unused =
        CompletableFuture.completedFuture(request)
            .thenCompose(handler)
            .whenComplete(
                (reply, failure) -> {
                  if (failure == null) {
                    out.onNext(reply);
                    out.onCompleted();
                  } else {
                    Throwable cause = JavaUtils.unwrapCompletionException(failure);
                    String why = cause.getMessage() == null ? cause.toString() : cause.getMessage();
                    out.onError(Status.ABORTED.withDescription(why).asException());
                  }
                });
  }
}
