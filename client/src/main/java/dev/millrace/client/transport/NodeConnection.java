package dev.millrace.client.transport;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a node of a cluster, which is never made anew. Commands are answered, or fail,
 * in the order in which they were sent. Only the loop may call, and it gets the answers.
 */
final class NodeConnection {
  final Address address;

  private record Exchange(Call call, CompletableFuture<Response> answer) {}

  private final Connection connection;
  private final Executor loop;
  private final Deque<Exchange> unanswered = new ArrayDeque<>();
  private final Deque<CompletableFuture<Response>> replies = new ArrayDeque<>();
  private boolean connected;
  private boolean closed;

  /**
   * The time of the latest answer, or of the latest command that was sent while none was awaited.
   */
  private long lastActivityNanos = System.nanoTime();

  NodeConnection(Connection connection, Executor loop) {
    address = connection.address;
    this.connection = connection;
    this.loop = loop;
    var unused = connection.ready.whenComplete((made, failure) -> connected(failure));
  }

  boolean isUsable() {
    return !closed && connection.isUsable();
  }

  /** For how long it has owed an answer and given none. */
  long silentNanos() {
    return unanswered.isEmpty() ? 0 : System.nanoTime() - lastActivityNanos;
  }

  /** Whether it owes no answer, and has given none in this time. */
  boolean isIdleFor(long nanos) {
    return unanswered.isEmpty() && (!connected || System.nanoTime() - lastActivityNanos > nanos);
  }

  /** For a command of the client's own, which nobody sends again. */
  CompletableFuture<Response> send(Request request) {
    return send(new Call(request, Duration.ZERO, Duration.ZERO));
  }

  /** The link must not have been closed. The future fails with a {@link MillraceException}. */
  CompletableFuture<Response> send(Call call) {
    if (unanswered.isEmpty()) {
      lastActivityNanos = System.nanoTime();
    }
    Exchange exchange = new Exchange(call, new CompletableFuture<>());
    unanswered.add(exchange);
    if (connected) {
      dispatch(exchange);
    }
    return exchange.answer;
  }

  void close(String reason) {
    close(MillraceException.unreachable(address + ": " + reason, null));
  }

  private void close(MillraceException cause) {
    if (!closed) {
      closed = true;
      connection.close("the connection is closed");
      while (!unanswered.isEmpty()) {
        unanswered.remove().answer.completeExceptionally(cause);
      }
    }
  }

  private void connected(@Nullable Throwable failure) {
    if (failure == null) {
      connected = true;
      unanswered.forEach(this::dispatch);
      return;
    }
    MillraceException cause = Dialer.translate(failure, address);
    if (cause.isUnreachable() || Dialer.isRejection(cause)) {
      close(cause);
    } else {
      close(cause.reason());
    }
  }

  private void dispatch(Exchange exchange) {
    CompletableFuture<Response> reply = connection.send(exchange.call);
    // Answers can reach the loop out of order, so they are collected from a queue in sending order.
    replies.add(reply);
    var unused = reply.whenCompleteAsync((response, failure) -> collect(), loop);
  }

  private void collect() {
    while (!closed && !replies.isEmpty() && replies.element().isDone()) {
      var unused = replies.remove().whenComplete(this::answered);
    }
  }

  private void answered(Response response, @Nullable Throwable failure) {
    lastActivityNanos = System.nanoTime();
    if (failure == null) {
      unanswered.remove().answer.complete(response);
      return;
    }
    MillraceException cause = Dialer.translate(failure, address);
    if (cause.isUnreachable()) {
      close(cause);
    } else {
      unanswered.remove().answer.completeExceptionally(cause);
    }
  }
}
