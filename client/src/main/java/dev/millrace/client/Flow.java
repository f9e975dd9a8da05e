package dev.millrace.client;

import java.util.List;

/** A job and the jobs, in any queues, that must end before it runs. It is immutable. */
public final class Flow {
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

  final String queue;
  final byte[] payload;
  final JobOptions options;
  final OnFailure onFailure;
  final List<Flow> children;

  private Flow(
      String queue, byte[] payload, JobOptions options, OnFailure onFailure, List<Flow> children) {
    this.queue = queue;
    this.payload = payload;
    this.options = options;
    this.onFailure = onFailure;
    this.children = children;
  }

  public static <T> Flow of(JobQueue<T> queue, T payload) {
    return of(queue, payload, JobOptions.defaults());
  }

  /** The options may not deduplicate, throttle or debounce. */
  public static <T> Flow of(JobQueue<T> queue, T payload, JobOptions options) {
    return new Flow(queue.name(), queue.codec.write(payload), options, OnFailure.FAIL, List.of());
  }

  /** The same job, with these as its children. */
  public Flow after(Flow... newChildren) {
    return after(List.of(newChildren));
  }

  /** The same job, with these as its children. */
  public Flow after(List<Flow> newChildren) {
    return new Flow(queue, payload, options, onFailure, List.copyOf(newChildren));
  }

  /** The same job, with what its own failure does to its parent. */
  public Flow onFailure(OnFailure policy) {
    return new Flow(queue, payload, options, policy, children);
  }
}
