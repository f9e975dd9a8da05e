package dev.millrace.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Response;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the adds of threads that wait at the same time. They then share a command, a force of the
 * broker's log, and the take of a waiting worker.
 *
 * <p>An add leaves at once while few jobs for its key are under way. Otherwise it joins a {@link
 * CombinedAdd}, which leaves when the next reply for that key has come. Any thread may call.
 */
final class AddCombiner {
  /** A larger job gains nothing, and would hold up the others. */
  private static final int MAX_JOB_BYTES = 32 << 10;

  private static final int FEW_JOBS = 4;

  /** On a slow network, or in an outage, an add waits no longer than this to leave. */
  private static final long MAX_WAIT_MILLIS = 5;

  /** What the jobs of one command must have in common. */
  private record Lane(String key, boolean withStatus) {}

  private static final class Traffic {
    int jobsUnderWay;
    @Nullable CombinedAdd gathering;

    @Nullable CombinedAdd depart() {
      CombinedAdd leaving = gathering;
      gathering = null;
      jobsUnderWay += leaving == null ? 0 : leaving.size();
      return leaving;
    }
  }

  /** The lanes that have jobs under way. This object's lock guards it, and all that is in it. */
  private final Map<Lane, Traffic> busy = new HashMap<>();

  static boolean takes(byte[] payload, JobOptions options) {
    return payload.length + options.size() <= MAX_JOB_BYTES;
  }

  /** Waits for the reply that a {@code JOB.ADD} of this job would get. */
  Response add(
      Partitions partitions,
      int partition,
      byte[] payload,
      JobOptions options,
      boolean withStatus) {
    Lane lane = new Lane(partitions.keys.get().get(partition), withStatus);
    CompletableFuture<Response> reply = new CompletableFuture<>();
    CombinedAdd joined;
    CombinedAdd leaving;
    boolean isFirst;
    synchronized (this) {
      Traffic traffic = busy.computeIfAbsent(lane, unused -> new Traffic());
      if (traffic.gathering == null) {
        traffic.gathering = new CombinedAdd(partitions, partition, withStatus);
      }
      joined = traffic.gathering;
      joined.add(payload, options, reply);
      isFirst = joined.size() == 1;
      leaving = traffic.jobsUnderWay < FEW_JOBS || joined.isFull() ? traffic.depart() : null;
    }
    if (leaving == null && isFirst && !endsSoon(reply)) {
      leaving = departIfGathering(lane, joined);
    }
    send(lane, leaving);
    return MillraceException.await(reply);
  }

  private static boolean endsSoon(CompletableFuture<Response> reply) {
    try {
      reply.get(MAX_WAIT_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException ignored) {
      // The caller learns of a failure when it waits again.
    }
    return reply.isDone();
  }

  private synchronized @Nullable CombinedAdd departIfGathering(Lane lane, CombinedAdd adds) {
    Traffic traffic = busy.get(lane);
    return traffic != null && adds.equals(traffic.gathering) ? traffic.depart() : null;
  }

  /** The callers are woken first, so that those who add again at once join the next command. */
  private void send(Lane lane, @Nullable CombinedAdd adds) {
    if (adds != null) {
      adds.send(() -> send(lane, departAfter(lane, adds)));
    }
  }

  private synchronized @Nullable CombinedAdd departAfter(Lane lane, CombinedAdd answered) {
    Traffic traffic = requireNonNull(busy.get(lane));
    traffic.jobsUnderWay -= answered.size();
    CombinedAdd next = traffic.depart();
    if (traffic.jobsUnderWay == 0) {
      busy.remove(lane);
    }
    return next;
  }
}
