package dev.millrace.client.transport;

import io.lettuce.core.api.StatefulRedisConnection;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a node of a cluster, which is never made anew. Commands are answered, or fail,
 * in the order in which they were sent. Only the cluster's loop may call, and it gets the answers.
 */
final class Link {
  final Address address;

  private record Exchange(Request request, CompletableFuture<Response> answer) {}

  private final Dialer dialer;
  private final Executor loop;
  private final Deque<Exchange> unanswered = new ArrayDeque<>();
  private final Deque<CompletableFuture<Response>> replies = new ArrayDeque<>();
  private @Nullable StatefulRedisConnection<byte[], byte[]> connection;
  private boolean closed;

  /** Of the latest answer, or of the command that ended a time with none to wait for. */
  private long lastSignNanos = System.nanoTime();

  Link(Dialer dialer, Address address, Executor loop) {
    this.address = address;
    this.dialer = dialer;
    this.loop = loop;
    var unused = dialer.connectAsync(address).whenCompleteAsync(this::connected, loop);
  }

  boolean isUsable() {
    return !closed && (connection == null || connection.isOpen());
  }

  /** For how long it has owed an answer and given none. */
  long silentNanos() {
    return unanswered.isEmpty() ? 0 : System.nanoTime() - lastSignNanos;
  }

  /** Whether it owes no answer, and has given none in this time. */
  boolean isIdleFor(long nanos) {
    return unanswered.isEmpty()
        && (connection == null || System.nanoTime() - lastSignNanos > nanos);
  }

  /** The link must not have been closed. The future fails with a {@link MillraceException}. */
  CompletableFuture<Response> send(Request request) {
    if (unanswered.isEmpty()) {
      lastSignNanos = System.nanoTime();
    }
    Exchange exchange = new Exchange(request, new CompletableFuture<>());
    unanswered.add(exchange);
    if (connection != null) {
      dispatch(connection, exchange);
    }
    return exchange.answer;
  }

  void close(String reason) {
    close(MillraceException.unreachable(address + ": " + reason, null));
  }

  private void close(MillraceException cause) {
    if (!closed && connection != null) {
      dialer.hangUp(connection);
    }
    closed = true;
    while (!unanswered.isEmpty()) {
      unanswered.remove().answer.completeExceptionally(cause);
    }
  }

  private void connected(
      StatefulRedisConnection<byte[], byte[]> made, @Nullable Throwable failure) {
    if (failure != null) {
      close(Dialer.translate(failure, address));
    } else if (closed) {
      dialer.hangUp(made);
    } else {
      connection = made;
      unanswered.forEach(exchange -> dispatch(made, exchange));
    }
  }

  private void dispatch(StatefulRedisConnection<byte[], byte[]> open, Exchange exchange) {
    CompletableFuture<Response> reply = Dialer.dispatch(open, exchange.request);
    // An answer can overtake the one before it on its way to the loop, so each only joins the line.
    replies.add(reply);
    var unused = reply.whenCompleteAsync((response, failure) -> collect(), loop);
  }

  private void collect() {
    while (!closed && !replies.isEmpty() && replies.element().isDone()) {
      var unused = replies.remove().whenComplete(this::answered);
    }
  }

  private void answered(Response response, @Nullable Throwable failure) {
    lastSignNanos = System.nanoTime();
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
