package dev.millrace.cluster.move;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.cluster.move.Ledger.Attempt;
import dev.millrace.cluster.move.Request.Kind;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** The other shard of one attempt, as its source talks to it. */
final class TargetShard {
  private static final Duration CHUNK_TIMEOUT = Duration.ofSeconds(60);

  /** Short, so that a new leader of the target is soon asked instead. */
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private static final long POLL_MILLIS = 10;

  private final ClusterContext context;
  private final String source;
  private final Attempt attempt;
  private long sequence;

  TargetShard(ClusterContext context, String source, Attempt attempt) {
    this.context = context;
    this.source = source;
    this.attempt = attempt;
  }

  void ask(Kind kind, byte[] body) {
    ask(kind, body, kind == Kind.RECORDS || kind == Kind.LIBRARIES ? CHUNK_TIMEOUT : TIMEOUT);
  }

  /** Returns once the target has done it. If it throws, the target may have or not. */
  void ask(Kind kind, byte[] body, Duration timeout) {
    ask(kind, body, timeout, () -> {});
  }

  /** Sends a chunk of records, and runs an action every few milliseconds until the answer comes. */
  void sendRecords(byte[] chunk, Runnable meanwhile) {
    ask(Kind.RECORDS, chunk, CHUNK_TIMEOUT, meanwhile);
  }

  private void ask(Kind kind, byte[] body, Duration timeout, Runnable meanwhile) {
    Request request = new Request(kind, source, attempt.number(), sequence++, body);
    try {
      CompletableFuture<?> answer = context.send(attempt.target(), request.toBytes(), timeout);
      while (true) {
        try {
          answer.get(POLL_MILLIS, MILLISECONDS);
          return;
        } catch (TimeoutException notYet) {
          meanwhile.run();
        }
      }
    } catch (ExecutionException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new MoveException("asking the target failed: " + cause.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
  }
}
