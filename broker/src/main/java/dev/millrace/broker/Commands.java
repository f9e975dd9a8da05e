package dev.millrace.broker;

import java.util.concurrent.CompletableFuture;

/** Commands in process. */
public interface Commands {
  /**
   * Runs any command on this thread, and returns once its reply is durable. A blocking command
   * blocks the thread; an interrupt ends the wait without losing an element.
   *
   * @param arguments text (as UTF-8), byte arrays and numbers
   * @throws BrokerException if the reply is an error
   */
  Reply call(String command, Object... arguments);

  /**
   * As {@link #call}, but it waits neither for the disk nor for a blocking command. Commands run in
   * the order of the calls. Cancelling the future, or timing it out, withdraws a command that is
   * still blocked, and does nothing to one that has taken effect.
   */
  CompletableFuture<Reply> callAsync(String command, Object... arguments);
}
