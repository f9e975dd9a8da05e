package dev.millrace.client.transport;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.AsyncCommand;
import io.netty.channel.EventLoop;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** One socket to a broker, from the attempt to make it until it is lost. It sends nothing twice. */
final class Connection {
  /** One sending of a call. It fails with Lettuce's own exceptions. */
  static final class Exchange extends AsyncCommand<byte[], byte[], Response> {
    final Call call;

    private Exchange(Call call, TrafficMeter traffic) {
      super(new WireCommand(call.request, traffic));
      this.call = call;
    }

    // Lettuce compares the commands inside, which is slower and comes to the same.
    @Override
    public boolean equals(Object other) {
      return this == other;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(this);
    }
  }

  final Address address;
  final TrafficMeter traffic = new TrafficMeter();

  /** Ends on the loop, with a {@link MillraceException} if the connection could not be made. */
  final CompletableFuture<Connection> ready = new CompletableFuture<>();

  private final Dialer dialer;
  private final Queue<Exchange> unanswered = new ConcurrentLinkedQueue<>();
  private volatile @Nullable StatefulRedisConnection<byte[], byte[]> socket;
  private volatile boolean closed;

  Connection(Dialer dialer, Address address) {
    this.dialer = dialer;
    this.address = address;
  }

  /** Takes the end of the attempt to connect. Only the loop may call. */
  void connected(StatefulRedisConnection<byte[], byte[]> made, @Nullable Throwable failure) {
    if (failure != null) {
      close(Dialer.translate(failure, address));
    } else if (closed) {
      dialer.hangUp(made);
    } else {
      socket = made;
      ready.complete(this);
    }
  }

  /** Whether it is open, or still being made. */
  boolean isUsable() {
    StatefulRedisConnection<byte[], byte[]> made = socket;
    return !closed && (made == null || made.isOpen());
  }

  boolean isOpen() {
    return socket != null && isUsable();
  }

  /**
   * Sends a call, once the connection is {@link #ready}. Any thread may call. Lettuce holds a lock
   * while it fails the future, so what follows from a failure must move to the loop.
   */
  CompletableFuture<Response> send(Call call) {
    Exchange exchange = prepare(call);
    send(exchange);
    return exchange;
  }

  /** For a caller that attaches its stages first, so that they never run on its own thread. */
  Exchange prepare(Call call) {
    Exchange exchange = new Exchange(call, traffic);
    var unused = exchange.whenComplete((response, failure) -> unanswered.remove(exchange));
    return exchange;
  }

  /** Exchanges leave in the order of these calls, whichever threads make them. */
  void send(Exchange exchange) {
    unanswered.add(exchange);
    EventLoop eventLoop = traffic.eventLoop;
    if (eventLoop == null || !eventLoop.inEventLoop()) {
      dispatch(exchange);
      return;
    }
    // Netty would write at once on this thread, ahead of what other threads have queued.
    try {
      eventLoop.execute(() -> dispatch(exchange));
    } catch (RejectedExecutionException e) {
      exchange.completeExceptionally(e);
    }
  }

  private void dispatch(Exchange exchange) {
    try {
      StatefulRedisConnection<byte[], byte[]> made = socket;
      if (made == null || closed) {
        throw MillraceException.closed();
      }
      made.dispatch(exchange);
    } catch (RuntimeException e) {
      exchange.completeExceptionally(e);
    }
  }

  /** The call that the broker must answer next. */
  @Nullable Call oldest() {
    Exchange oldest = unanswered.peek();
    return oldest == null ? null : oldest.call;
  }

  /** Only the loop may call. */
  void close(String reason) {
    close(MillraceException.unreachable(address + ": " + reason, null));
  }

  private void close(MillraceException cause) {
    if (!closed) {
      closed = true;
      ready.completeExceptionally(cause);
      for (Exchange exchange = unanswered.peek(); exchange != null; exchange = unanswered.peek()) {
        exchange.completeExceptionally(cause);
        unanswered.remove(exchange);
      }
      if (socket != null) {
        dialer.hangUp(socket);
      }
    }
  }
}
