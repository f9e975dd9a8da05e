package dev.millrace.client;

import java.util.List;

/** A job and the jobs, in any queues, that must end before it runs. It is immutable. */
public final class JobFlow {
  /** What becomes of the parent when a child fails for good. */
  public enum OnFailure {
    /** It fails too. This is the default. */
    FAIL,
    /** It waits for someone to retry the child. */
    WAIT,
    /** It waits only for its other children. */
    IGNORE,
    /** It runs without waiting for any child. */
    CONTINUE
  }

  final JobQueue<?> queue;
  final byte[] payload;
  final JobOptions options;
  final OnFailure onFailure;
  final List<JobFlow> children;

  private JobFlow(
      JobQueue<?> queue,
      byte[] payload,
      JobOptions options,
      OnFailure onFailure,
      List<JobFlow> children) {
    this.queue = queue;
    this.payload = payload;
    this.options = options;
    this.onFailure = onFailure;
    this.children = children;
  }

  public static <T> JobFlow of(JobQueue<T> queue, T payload) {
    return of(queue, payload, JobOptions.defaults());
  }

  /** The options may not replace, deduplicate, throttle or debounce. */
  public static <T> JobFlow of(JobQueue<T> queue, T payload, JobOptions options) {
    return new JobFlow(queue, queue.codec.write(payload), options, OnFailure.FAIL, List.of());
  }

  /** The same job, with these as its children. */
  public JobFlow after(JobFlow... newChildren) {
    return after(List.of(newChildren));
  }

  /** The same job, with these as its children. */
  public JobFlow after(List<JobFlow> newChildren) {
    return new JobFlow(queue, payload, options, onFailure, List.copyOf(newChildren));
  }

  /** The same job, with what its own failure does to its parent. */
  public JobFlow onFailure(OnFailure policy) {
    return new JobFlow(queue, payload, options, policy, children);
  }
}
