package dev.millrace.client;

import dev.millrace.client.internal.support.Failures;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A call that is about to add jobs, as a {@link JobInterceptor} sees it. */
public final class PendingAdd {
  private final String queueName;
  private final int count;
  private final Map<String, String> headers = new LinkedHashMap<>();
  private final List<Consumer<@Nullable Throwable>> listeners = new ArrayList<>();

  PendingAdd(String queueName, int count) {
    this.queueName = queueName;
    this.count = count;
  }

  /** For a flow, the queue of its first job. */
  public String queueName() {
    return queueName;
  }

  /** How many jobs the call was given. A flow counts as one. */
  public int count() {
    return count;
  }

  /** Gives a header to each of the jobs that has none of this name. */
  public void header(String name, String value) {
    headers.put(name, value);
  }

  /**
   * Has the listener told when the add has ended, with its failure or with null. That may happen on
   * one of the client's own threads, so it must not block.
   */
  public void whenDone(Consumer<@Nullable Throwable> listener) {
    listeners.add(listener);
  }

  JobOptions applyTo(JobOptions options) {
    return options.withFallbackHeaders(headers);
  }

  /** The listeners hear in reverse order, as nested scopes would close. */
  void end(@Nullable Throwable failure) {
    for (int i = listeners.size() - 1; i >= 0; i--) {
      try {
        listeners.get(i).accept(failure);
      } catch (RuntimeException e) {
        // The caller must still learn whether its job was added.
        Failures.warn(
            LoggerFactory.getLogger(JobClient.class), "An interceptor failed after an add", e);
      }
    }
  }
}
