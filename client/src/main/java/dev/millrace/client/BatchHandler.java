package dev.millrace.client;

import java.util.List;

/** Does several jobs at once. */
@FunctionalInterface
public interface BatchHandler<T> {
  /** Returning completes, and throwing fails, each job that was not told otherwise. */
  void handle(List<Job<T>> jobs) throws Exception;
}
