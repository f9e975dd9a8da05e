package dev.millrace.client.transport;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A request that awaits its answer, over however many connections that takes. */
final class Call {
  private static final int MAX_DOUBLINGS = 5;

  final Request request;
  final CompletableFuture<Response> outcome = new CompletableFuture<>();

  /** How long the command itself asks the broker to block. */
  final Duration block;

  private final long deadlineNanos;

  /** How many connections were given up for not answering it. Only the loop uses this. */
  private int silences;

  Call(Request request, Duration timeout, Duration block) {
    this.request = request;
    this.block = block;
    deadlineNanos = System.nanoTime() + timeout.toNanos() + block.toNanos();
  }

  /** Fails those whose time is up. They must be in the order of their deadlines. */
  static void expire(Iterable<Call> calls, String reason) {
    for (Call call : calls) {
      if (call.isOverdue()) {
        call.fail(MillraceException.unreachable(reason, null));
      } else if (call.request.timesOut) {
        return;
      }
    }
  }

  boolean isOverdue() {
    return request.timesOut && System.nanoTime() - deadlineNanos > 0;
  }

  boolean isDone() {
    return outcome.isDone();
  }

  void fail(Throwable failure) {
    outcome.completeExceptionally(failure);
  }

  /**
   * How long a connection may be silent on this call before it is tested. That doubles each time a
   * new connection did not help, as when the broker holds back only writes.
   */
  Duration allowedSilence(Duration usual) {
    return block.plus(usual.multipliedBy(1 << silences));
  }

  void countSilence() {
    silences = Math.min(silences + 1, MAX_DOUBLINGS);
  }
}
