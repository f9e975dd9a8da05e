package dev.millrace.client.transport;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A way to a broker. Any thread may call. */
public interface Transport extends AutoCloseable {
  /**
   * Sends a command that does not block. The future fails with a {@link MillraceException}, and may
   * complete on a thread that must not wait.
   */
  CompletableFuture<Response> send(Request request);

  /** As {@link #send}, and waits for the response. */
  default Response call(Request request) {
    return MillraceException.await(send(request));
  }

  /** Calls every shard of a cluster, or the one broker, with a command that names no key. */
  default List<Response> callEachShard(Request request) {
    return List.of(call(request));
  }

  /** A connection of its own for one thread's blocking commands. Opening it does not wait. */
  Line openLine();

  /** Whether a command can reach the broker twice, as it does when a connection is made anew. */
  boolean resends();

  /** Whether the broker is answering now. This does not wait. */
  default boolean isConnected() {
    return true;
  }

  /** Throws a {@link MillraceException} with the cause, if the broker has never been reached. */
  default void requireConnected() {}

  /** Whether the caller is a thread that brings replies, and so cannot wait for {@link #close}. */
  default boolean isOwnThread() {
    return false;
  }

  @Override
  void close();

  /** A connection for blocking commands, one at a time. */
  interface Line extends AutoCloseable {
    /** The longest that a command may ask to block, so that a dead connection shows. */
    Duration MAX_BLOCK = Duration.ofSeconds(3);

    Response call(Request request);

    /** Fails the call that is under way, whose response may then be lost. Any thread may call. */
    @Override
    void close();
  }
}
