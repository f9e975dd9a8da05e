package dev.millrace.client;

import java.util.List;

/**
 * Wraps the adds and the handlers of a {@linkplain JobClient#intercept client}, as a tracer or a
 * timer does. Any number of threads may call it at once.
 */
public interface JobInterceptor {
  /** The rest of a handler's call: the later interceptors, and then the handler itself. */
  @FunctionalInterface
  interface Invocation {
    void proceed() throws Exception;
  }

  /**
   * Comes before each call that adds jobs, on the caller's thread. If it throws, nothing is added.
   */
  default void beforeAdd(PendingAdd add) {}

  /**
   * Runs in the place of a handler's call, on its thread, and should proceed once. Whatever it
   * throws counts as thrown by the handler.
   *
   * @param jobs one job, or those of a batch
   */
  default void aroundHandler(List<? extends Job<?>> jobs, Invocation handler) throws Exception {
    handler.proceed();
  }
}
