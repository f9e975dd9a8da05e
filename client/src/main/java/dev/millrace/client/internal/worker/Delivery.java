package dev.millrace.client.internal.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A job that this worker has taken, and the verdict that it will send. The first verdict to be
 * given counts. Any thread may call.
 */
public final class Delivery {
  private static final byte[] NO_RESULT = {};
  private static final int MAX_REASON_CHARS = 8192;

  /** A broker drops the connection of a command that is too large, and it is then sent again. */
  private static final int MAX_VALUE_BYTES = 16 << 20;

  private record SentSpawn(
      CompletableFuture<Response> reply, BiConsumer<Delivery, MillraceException> onRefusal) {}

  final long takenNanos;
  final PartitionState partition;

  /** As {@code JOB.TAKE} gives them: id, token, name, payload, attempt and details. */
  private final Response fields;

  private @Nullable String verdict;
  private byte[] verdictDetail = NO_RESULT;
  private byte[] trace = NO_RESULT;
  private volatile @Nullable Request spawn;
  private volatile @Nullable SentSpawn sentSpawn;
  private volatile boolean lost;

  Delivery(PartitionState partition, Response fields, long takenNanos) {
    this.partition = partition;
    this.fields = fields;
    this.takenNanos = takenNanos;
  }

  public String id() {
    return fields.item(0).text();
  }

  /** The key of its queue or partition. */
  public String key() {
    return partition.key;
  }

  public String name() {
    return fields.item(2).text();
  }

  public byte[] payload() {
    return fields.item(3).bytes();
  }

  public int attempt() {
    return Math.toIntExact(fields.item(4).number());
  }

  /** Whether the worker holds the job no more, or has given up waiting for its handler. */
  public boolean isLost() {
    return lost;
  }

  /** A result that is too large fails the job for good. */
  public void complete(byte[] result) {
    if (result.length > MAX_VALUE_BYTES) {
      failForGood(tooLarge("the result", result));
    } else {
      decide("DONE", result);
    }
  }

  public void fail(String reason) {
    decide("FAIL", shorten(reason));
  }

  public void failForGood(String reason) {
    decide("FATAL", shorten(reason));
  }

  /** Fails it for a handler that threw, unless the handler had decided already. */
  synchronized void failWith(String reason, boolean forGood, String stackTrace) {
    if (verdict == null) {
      decide(forGood ? "FATAL" : "FAIL", shorten(reason));
      trace = stackTrace.getBytes(UTF_8);
    }
  }

  public void snooze(Duration delay) {
    decide("SNOOZE", Long.toString(delay.toMillis()).getBytes(UTF_8));
  }

  /**
   * Decides to add children and wait for them. The verdict that is sent afterwards hands the job
   * back, which the broker ignores if it has taken the children. So the job runs again even if it
   * is unknown whether they arrived.
   *
   * @param children adds the arguments of {@code JOB.SPAWN} that follow the token
   */
  public synchronized void spawn(UnaryOperator<Request> children) {
    if (verdict == null) {
      spawn = children.apply(identify(partition.request("JOB.SPAWN")));
      snooze(Duration.ZERO);
    }
  }

  /** How often the job has spawned. */
  public int step() {
    return numberOr(0, detail("step"));
  }

  public int allowedAttempts() {
    return numberOr(1, detail("attempts"));
  }

  public Optional<String> group() {
    return detail("group").optionalText();
  }

  public Map<String, String> headers() {
    return detail("headers").texts();
  }

  private Response detail(String name) {
    return fields.item(5).field(name);
  }

  private static int numberOr(int absent, Response number) {
    return number.isNil() ? absent : Math.toIntExact(number.number());
  }

  /**
   * Sends the children, if the handler gave any. It does not wait, so the children of many jobs
   * share a force of the broker's log.
   *
   * @param onRefusal gives the job another verdict, during {@link #awaitSpawn}
   * @return the reply to come, or null if nothing was sent
   */
  @Nullable CompletableFuture<Response> sendSpawn(
      BiConsumer<Delivery, MillraceException> onRefusal) {
    Request request = spawn;
    if (request == null || lost) {
      return null;
    }
    CompletableFuture<Response> reply = partition.queue.transport().send(request);
    sentSpawn = new SentSpawn(reply, onRefusal);
    return reply;
  }

  /** Waits for the answer to any children that were sent. The verdict depends on it. */
  void awaitSpawn() {
    SentSpawn sent = sentSpawn;
    if (sent == null) {
      return;
    }
    sentSpawn = null;
    try {
      MillraceException.await(sent.reply);
      markLost();
    } catch (MillraceException e) {
      if (!e.isUnreachable() && !e.code().equals("STALE")) {
        clearVerdict();
        sent.onRefusal.accept(this, e);
      }
    } finally {
      // The job needs a verdict even if giving the other one has thrown.
      snooze(Duration.ZERO);
    }
  }

  private synchronized void clearVerdict() {
    verdict = null;
  }

  /** Asks the broker for a page of the queue, id, state and result of each child. */
  public Response children(int from, int count) {
    Request request = partition.request("JOB.CHILDREN").add(fields.item(0).bytes());
    return partition.call(request.add("FROM").add(from).add("COUNT").add(count));
  }

  /** Asks the broker how many children the job has. */
  public int childCount() {
    Response job = partition.call(partition.request("JOB.GET").add(fields.item(0).bytes()));
    return job.isNil() ? 0 : numberOr(0, job.field("children"));
  }

  @Override
  public String toString() {
    return Threads.printable("job " + id() + " of " + partition.queue.name());
  }

  void markLost() {
    lost = true;
  }

  /** Gives the verdict of a handler that returned. A lost job goes back, if it is still ours. */
  void concludeNormally() {
    if (lost) {
      snooze(Duration.ZERO);
    } else {
      decide("DONE", NO_RESULT);
    }
  }

  /** Adds its id and token. */
  Request identify(Request request) {
    return request.add(fields.item(0).bytes()).add(fields.item(1).bytes());
  }

  /** Adds its part of {@code JOB.ACK}. */
  synchronized void writeVerdict(Request request) {
    identify(request.add(requireNonNull(verdict))).add(verdictDetail);
    if (trace.length > 0) {
      request.add("TRACE").add(trace);
    }
  }

  synchronized int verdictBytes() {
    return verdictDetail.length + trace.length;
  }

  /** Its word in {@code JOB.ACK}, or {@code SPAWN}, or empty if there is none yet. */
  synchronized String verdictWord() {
    return verdict == null ? "" : spawn == null ? verdict : "SPAWN";
  }

  synchronized byte[] verdictDetail() {
    return verdictDetail;
  }

  /** Replaces a result that the broker will not take with a failure that says so. */
  synchronized void dropResult(String cause) {
    verdict = null;
    failForGood("the broker did not take the result of " + verdictBytes() + " bytes: " + cause);
  }

  /** Replaces the verdict with one that hands the job back. False if it was a snooze already. */
  synchronized boolean withdrawVerdict() {
    if ("SNOOZE".equals(verdict)) {
      return false;
    }
    verdict = null;
    snooze(Duration.ZERO);
    return true;
  }

  private synchronized void decide(String newVerdict, byte[] detail) {
    if (verdict == null) {
      verdict = newVerdict;
      verdictDetail = detail;
      trace = NO_RESULT;
    }
  }

  /** Sends {@code JOB.PROGRESS} or {@code JOB.LOG}. False if it was not stored. */
  public boolean report(String command, byte[] value) {
    if (value.length > MAX_VALUE_BYTES) {
      throw new IllegalArgumentException(tooLarge("the report", value));
    }
    try {
      partition.call(identify(partition.request(command)).add(value));
      return true;
    } catch (MillraceException e) {
      // A report that goes astray is no reason to fail the work.
      if (e.code().equals("STALE") || e.isUnreachable() || e.isBrokerFull()) {
        return false;
      }
      throw e;
    }
  }

  private static String tooLarge(String what, byte[] value) {
    return what + " has " + value.length + " bytes, and the limit is " + MAX_VALUE_BYTES;
  }

  private static byte[] shorten(String reason) {
    return reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)).getBytes(UTF_8);
  }
}
