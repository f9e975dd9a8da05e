package dev.millrace.client.internal.outbox;

import dev.millrace.client.transport.Request;
import org.jspecify.annotations.Nullable;

/**
 * Stores commands in the caller's database transaction, and sends them once that has committed. The
 * commands of one key are sent in order. Any thread may call.
 */
public interface Outbox {
  /**
   * Whether the calling thread is in a transaction, so that it must {@link #store} its commands.
   */
  boolean isInTransaction();

  /**
   * Stores a command in the calling thread's transaction.
   *
   * @param key the queue's, or the root's of a flow
   * @param request a {@code JOB.ADD} or {@code FLOW.ADD} whose jobs have ids, or a change to one
   *     job
   */
  void store(String key, @Nullable String group, Request request);

  /**
   * Waits until what this process has committed for the key has been sent. It costs only a lookup
   * if nothing is left. In a transaction it does not wait, since sending needs a second connection.
   */
  void awaitOwn(String key);

  /** As {@link #awaitOwn}, for what any process has committed. It asks the database. */
  void awaitAll(String key);
}
