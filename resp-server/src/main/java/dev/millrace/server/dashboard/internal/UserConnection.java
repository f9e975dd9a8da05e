package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.ChannelMessage;
import dev.millrace.broker.Reply;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.pubsub.Scope;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/**
 * One request's connection to the broker, as the user who sent it.
 *
 * <p>Even a read waits until earlier writes are on disk. So a view {@linkplain #send sends} all
 * that it can before it asks for a reply.
 */
final class UserConnection implements AutoCloseable {
  static final String NAME = "dashboard";
  static final int LISTED_BYTES = 1024;

  private static final int DETAILED_BYTES = 64 * 1024;
  private static final long PATIENCE_SECONDS = 10;
  private static final long SEARCH_MILLIS = 50;

  private final BrokerConnection connection;
  private final LongAdder commandCount;
  private final long startedNanos = System.nanoTime();

  /** A command that has run, and whose reply may still wait for the disk. */
  record Pending(CompletableFuture<Reply> future) {
    Reply get() {
      try {
        return future.get(PATIENCE_SECONDS, SECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof BrokerException error ? error : new IllegalStateException(e);
      } catch (TimeoutException e) {
        throw new HttpError(
            SERVICE_UNAVAILABLE, "The broker is paused, or its disk is far behind.");
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new HttpError(SERVICE_UNAVAILABLE, "The dashboard is closing.");
      }
    }

    /** Nil if the user may not see it, or the key has changed its type since it was listed. */
    Reply orNil() {
      try {
        return get();
      } catch (BrokerException e) {
        if (e.code().equals("NOPERM") || e.code().equals("WRONGTYPE")) {
          return new Reply.Nil();
        }
        throw e;
      }
    }
  }

  private UserConnection(BrokerConnection connection, LongAdder commandCount) {
    this.connection = connection;
    this.commandCount = commandCount;
    connection.abridgeStrings(LISTED_BYTES);
  }

  /** Takes over the connection, and adds each of its commands to the count. */
  static UserConnection signIn(
      BrokerConnection connection, BasicCredentials user, LongAdder commandCount) {
    UserConnection caller = new UserConnection(connection, commandCount);
    try {
      caller.call(
          "HELLO", 3, "AUTH", Bytes.of(user.user), Bytes.of(user.password), "SETNAME", NAME);
      return caller;
    } catch (RuntimeException e) {
      caller.close();
      throw e;
    }
  }

  /** The number of commands that all requests have sent so far. */
  long commandsSent() {
    return commandCount.sum();
  }

  Subscription subscribe(Consumer<ChannelMessage> listener, Scope scope, byte[] name) {
    return switch (scope) {
      case CHANNEL -> connection.subscribe(listener, name);
      case PATTERN -> connection.psubscribe(listener, name);
      case SHARD -> connection.ssubscribe(listener, name);
    };
  }

  Pending send(String command, Object... arguments) {
    commandCount.increment();
    return new Pending(connection.callAsync(command, arguments));
  }

  Reply call(String command, Object... arguments) {
    return send(command, arguments).get();
  }

  /** Makes later replies show more of each long value. */
  void showDetail() {
    connection.abridgeStrings(DETAILED_BYTES);
  }

  /** Whether a search may take another step. Otherwise the page asks for the rest. */
  boolean hasTimeLeft() {
    return elapsedMillis() < SEARCH_MILLIS;
  }

  long elapsedMillis() {
    return NANOSECONDS.toMillis(System.nanoTime() - startedNanos);
  }

  @Override
  public void close() {
    connection.close();
  }
}
