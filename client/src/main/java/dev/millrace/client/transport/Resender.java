package dev.millrace.client.transport;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Sends calls to one broker, over one connection after another. Those that a lost connection left
 * unanswered go first on the next, in their old order. An error reply is an answer like any other.
 *
 * <p>For speed, callers send and Netty's threads answer without a detour through the loop. No call
 * ends under the lock, since its dependent stages may send.
 */
final class Resender implements Sender {
  private final Dialer dialer;
  private final ClientLoop loop;
  private final Address address;
  private final Queue<Call> unanswered = new ConcurrentLinkedQueue<>();

  // Guarded by this, and changed only by the loop.
  private @Nullable Connection connection;

  private volatile boolean closed;

  // Only the loop uses these.
  private boolean dialing;
  private int failures;
  private @Nullable String trouble;

  /** Begins on the given connection, or else makes one. */
  Resender(Dialer dialer, ClientLoop loop, Address address, @Nullable Connection first) {
    this.dialer = dialer;
    this.loop = loop;
    this.address = address;
    connection = first;
    loop.execute(this::tick);
  }

  @Override
  public void send(Call call) {
    synchronized (this) {
      unanswered.add(call);
      if (connection != null) {
        dispatch(connection, call);
      }
    }
    if (closed) {
      failAll(MillraceException.closed());
    }
  }

  @Override
  public void close() {
    closed = true;
    failAll(MillraceException.closed());
    loop.execute(this::tick);
  }

  boolean isClosed() {
    return closed;
  }

  /** Only the loop may call. */
  void tick() {
    Call.expire(unanswered, address + ": " + (trouble != null ? trouble : "no reply came in time"));
    dropAnswered();
    Connection current = current();
    if (current == null) {
      // A call without a timeout may stand before those that have ended.
      unanswered.removeIf(Call::isDone);
      redial();
    } else if (closed || !current.isOpen()) {
      lost(current);
    }
  }

  private synchronized @Nullable Connection current() {
    return connection;
  }

  private void dispatch(Connection open, Call call) {
    Connection.Exchange exchange = open.prepare(call);
    var unused = exchange.whenComplete((reply, failure) -> answered(open, call, reply, failure));
    open.send(exchange);
  }

  private void answered(Connection from, Call call, Response reply, @Nullable Throwable failure) {
    if (failure == null) {
      call.outcome.complete(reply);
    } else if (Dialer.isErrorReply(failure)) {
      call.fail(Dialer.translate(failure, address));
    } else {
      loop.execute(() -> lost(from));
    }
    dropAnswered();
  }

  private void dropAnswered() {
    for (Call call = unanswered.peek(); call != null && call.isDone(); call = unanswered.peek()) {
      unanswered.remove(call);
    }
  }

  private void lost(Connection old) {
    synchronized (this) {
      if (!old.equals(connection)) {
        return;
      }
      connection = null;
    }
    old.close("the connection was lost");
    trouble = "the connection was lost";
    failures = old.traffic.reads.get() > 0 ? 0 : failures + 1;
    redial();
  }

  private void redial() {
    if (!dialing && !closed) {
      dialing = true;
      loop.after(Dialer.pauseMillis(failures), this::dial);
    }
  }

  private void dial() {
    if (!closed) {
      var unused = dialer.connect(address).ready.whenComplete(this::connected);
    }
  }

  private void connected(Connection made, @Nullable Throwable failure) {
    dialing = false;
    if (failure != null) {
      couldNotConnect(Dialer.translate(failure, address));
    } else if (closed) {
      made.close("the connection is closed");
    } else {
      trouble = null;
      synchronized (this) {
        connection = made;
        unanswered.stream().filter(call -> !call.isDone()).forEach(call -> dispatch(made, call));
      }
    }
  }

  private void couldNotConnect(MillraceException cause) {
    trouble = cause.reason().replace(address + ": ", "");
    failures++;
    if (Dialer.isRejection(cause)) {
      failAll(cause);
    }
    redial();
  }

  private void failAll(MillraceException cause) {
    List.copyOf(unanswered).forEach(call -> call.fail(cause));
    dropAnswered();
  }
}
