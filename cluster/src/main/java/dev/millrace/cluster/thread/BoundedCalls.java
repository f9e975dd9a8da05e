package dev.millrace.cluster.thread;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Runs a node's own commands on its replicas.
 *
 * <p>{@link Broker#call} waits for a commit without a time limit, and even through an interrupt. A
 * leader that has lost its majority may never commit, and a close that waited for the calling
 * thread would then never end. So a node runs commands only through this class, which {@code
 * ArchitectureTest} checks.
 */
public final class BoundedCalls {
  /** This is long enough to commit the largest value. */
  private static final long TIMEOUT_SECONDS = 60;

  private BoundedCalls() {}

  /**
   * As {@link Broker#call}. If the wait is given up, the command may or may not be committed.
   *
   * @throws ErrorReply if it is not committed in time
   * @throws CancellationException if the thread is interrupted, which it then stays
   */
  public static Reply call(Broker broker, String command, Object... arguments) {
    try {
      return broker.callAsync(command, arguments).get(TIMEOUT_SECONDS, SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } catch (TimeoutException e) {
      throw new ErrorReply("CLUSTERDOWN The shard did not commit " + command);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
  }
}
