package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One delivery of a job to a handler. The first of {@link #complete}, {@link #fail}, {@link
 * #failForGood} and {@link #snooze} to be called decides its fate, which the broker is told once
 * the handler has returned.
 */
public final class Job<T> {
  private static final byte[] NO_RESULT = {};
  private static final int MAX_REASON_CHARS = 8192;

  /** A broker drops the connection of a command that is too large, and it is then sent again. */
  private static final int MAX_VALUE_BYTES = 16 << 20;

  final long takenNanos;
  final Feed<T> feed;

  private final JobQueue<T> queue;

  /** As {@code JOB.TAKE} gives it: id, token, name, payload and attempt. */
  private final Response delivery;

  private @Nullable T payload;
  private @Nullable String verdict;
  private byte[] verdictDetail = NO_RESULT;
  private volatile boolean lost;

  Job(Feed<T> feed, Response delivery, long takenNanos) {
    this.feed = feed;
    this.queue = feed.queue;
    this.delivery = delivery;
    this.takenNanos = takenNanos;
  }

  public String id() {
    return delivery.item(0).text();
  }

  public String name() {
    return delivery.item(2).text();
  }

  public T payload() {
    return requireNonNull(payload);
  }

  /** Counts from 1. A delivery after a lapsed lease or a snooze keeps its number. */
  public int attempt() {
    return Math.toIntExact(delivery.item(4).number());
  }

  /**
   * Whether the handler should stop: the job was cancelled, timed out or went to another worker, or
   * this worker's time to shut down has run out. The handler's thread is interrupted too.
   */
  public boolean isLost() {
    return lost;
  }

  /**
   * Gives the job a result, which is stored as a payload would be. One of more than 16 MB fails the
   * job for good.
   */
  public void complete(Object result) {
    completeWith(Codec.write(queue.client.mapper, result));
  }

  /** As {@link #complete(Object)}, for a generic type, which the result itself does not know. */
  public <R> void complete(R result, TypeReference<R> type) {
    completeWith(Codec.<R>of(queue.client.mapper, type.getType()).write(result));
  }

  private void completeWith(byte[] bytes) {
    if (bytes.length > MAX_VALUE_BYTES) {
      failForGood(tooLarge("the result", bytes));
    } else {
      decide("DONE", bytes);
    }
  }

  /** Fails this attempt. */
  public void fail(String reason) {
    decide("FAIL", shorten(reason));
  }

  /** Fails the job, whatever attempts remain. */
  public void failForGood(String reason) {
    decide("FATAL", shorten(reason));
  }

  /** Puts the job off without using an attempt. */
  public void snooze(Duration delay) {
    if (delay.isNegative() || delay.toDays() > 365_000) {
      throw new IllegalArgumentException("cannot snooze for " + delay);
    }
    decide("SNOOZE", Long.toString(delay.toMillis()).getBytes(UTF_8));
  }

  /**
   * Reports progress, such as a percentage. False if the job is lost, or the broker full or
   * unreachable.
   */
  public boolean progress(Object value) {
    return report("JOB.PROGRESS", Codec.write(queue.client.mapper, value));
  }

  /** As {@link #progress(Object)}, for a generic type, which the value itself does not know. */
  public <P> boolean progress(P value, TypeReference<P> type) {
    return report("JOB.PROGRESS", Codec.<P>of(queue.client.mapper, type.getType()).write(value));
  }

  /** Adds a line to the job's log. False if the job is lost, or the broker full or unreachable. */
  public boolean log(String line) {
    return report("JOB.LOG", line.getBytes(UTF_8));
  }

  /** How the children of a flow's parent ended, in the order they were added. */
  public List<JobOutcome> children() {
    return queue
        .call(feed.request("JOB.CHILDREN").add(delivery.item(0).bytes()))
        .item(1)
        .items()
        .stream()
        .map(
            child ->
                new JobOutcome(
                    queue.client,
                    child.item(0).text(),
                    child.item(1).text(),
                    child.item(2).text(),
                    child.item(3)))
        .toList();
  }

  @Override
  public String toString() {
    return Threads.printable("job " + id() + " of " + queue.name());
  }

  int payloadBytes() {
    return delivery.item(3).bytes().length;
  }

  /** Returns false, having failed the job, if its payload cannot be read. */
  boolean parse() {
    try {
      payload = queue.codec.read(delivery.item(3).bytes());
      return true;
    } catch (RuntimeException e) {
      failForGood("the payload is " + e.getMessage());
    } catch (Throwable e) {
      // Another worker may have the class or the memory that this one lacks.
      fail("the payload could not be read: " + Failures.describe(e));
    }
    return false;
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
    return request.add(delivery.item(0).bytes()).add(delivery.item(1).bytes());
  }

  /** Adds its part of {@code JOB.ACK}. */
  synchronized void writeVerdict(Request request) {
    identify(request.add(requireNonNull(verdict))).add(verdictDetail);
  }

  synchronized int verdictBytes() {
    return verdictDetail.length;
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
    }
  }

  private boolean report(String command, byte[] value) {
    if (value.length > MAX_VALUE_BYTES) {
      throw new IllegalArgumentException(tooLarge("the report", value));
    }
    try {
      queue.call(identify(feed.request(command)).add(value));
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
