package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What is said about a job when it is added. Filled in once, and never changed after that. */
public final class JobOptions {
  public static final int MAX_PRIORITY = (1 << 21) - 1;
  public static final int MAX_HEADERS = 64;
  public static final int MAX_HEADER_BYTES = 16 << 10;

  /** The order is stored. */
  public enum Backoff {
    NONE,
    FIXED,
    EXPONENTIAL
  }

  private static final int OBJECT_BYTES = Heap.objectBytes(88);

  private static final int HAS_NAME = 1;
  private static final int HAS_TUNING = 2;
  private static final int HAS_GROUP = 4;
  private static final int HAS_DEDUP = 8;
  private static final int HAS_FLOW = 16;
  private static final int IS_LIFO = 32;
  private static final int IS_THROTTLED = 128;
  private static final int HAS_SERIAL_ID = 64;
  private static final int HAS_HEADERS = 1 << 8;
  private static final int HAS_STEP = 1 << 12;

  // An option is pinned if it was given with the value that it has when it is left out. Then the
  // queue's default does not replace it. Only a schedule stores these bits, for its future jobs.
  public static final int PINS_ATTEMPTS = 1 << 9;
  public static final int PINS_JITTER = 1 << 10;
  public static final int PINS_TIMEOUT = 1 << 11;

  public int priority;
  public byte[] name = Bytes.EMPTY;
  public boolean lifo;
  public int attempts = 1;
  public Backoff backoff = Backoff.NONE;
  public long backoffMillis;
  public long maxBackoffMillis = Job.UNSET;
  public int jitterPercent;
  public long timeoutMillis = Job.UNSET;
  public byte @Nullable [] group;
  public byte @Nullable [] dedupKey;

  /** Each name, and then its value. No name comes twice. */
  private List<byte[]> headers = List.of();

  /** Whether its deduplication key is held for a time, and not for as long as it is unfinished. */
  public boolean throttled;

  @Nullable FlowLink flow;

  /** Whether the job's id was made of its {@link Producer}'s name and serial. */
  boolean hasSerialId;

  /** How often the job has stopped to wait for children that it added. */
  public int step;

  int pins;

  /** Sets or clears one of the {@code PINS_} bits. */
  public void pin(int option, boolean pinned) {
    pins = pinned ? pins | option : pins & ~option;
  }

  boolean isPinned(int option) {
    return (pins & option) != 0;
  }

  /** Each header's name, and then its value. */
  public List<byte[]> headers() {
    return headers;
  }

  /**
   * Sets a header, in place of any of the same name. Says whether the headers are within their
   * limits.
   */
  public boolean putHeader(byte[] headerName, byte[] value) {
    List<byte[]> changed = new ArrayList<>(headers);
    int at = 0;
    while (at < changed.size() && !Arrays.equals(changed.get(at), headerName)) {
      at += 2;
    }
    if (at < changed.size()) {
      changed.set(at + 1, value);
    } else {
      Collections.addAll(changed, headerName, value);
    }
    headers = changed;
    return changed.size() <= 2 * MAX_HEADERS
        && changed.stream().mapToLong(each -> each.length).sum() <= MAX_HEADER_BYTES;
  }

  /** The job's part in a flow, or null if it has none. */
  public @Nullable FlowLink flow() {
    return flow;
  }

  long heapBytes() {
    return OBJECT_BYTES
        + (name.length == 0 ? 0 : Fields.heapBytes(name))
        + Fields.heapBytes(group)
        + Fields.heapBytes(dedupKey)
        + (headers.isEmpty() ? 0 : headersHeapBytes())
        + (flow == null ? 0 : flow.heapBytes());
  }

  private long headersHeapBytes() {
    return Heap.objectBytes(40)
        + headers.stream().mapToLong(each -> Heap.REFERENCE_BYTES + Fields.heapBytes(each)).sum();
  }

  /** The pause after so many failures. */
  long pauseMillis(int failures, RandomGenerator random) {
    double pause =
        backoff == Backoff.EXPONENTIAL
            ? Math.scalb((double) backoffMillis, failures - 1)
            : backoffMillis;
    long longestMillis = maxBackoffMillis == Job.UNSET ? Job.MAX_MILLIS : maxBackoffMillis;
    pause = Math.min(pause, (double) longestMillis);
    return Math.round(pause * (1 - random.nextDouble() * jitterPercent / 100));
  }

  /** The priority comes first, where {@link Job#priorityOf} finds it. */
  void write(EffectWriter out) {
    boolean tuned =
        attempts != 1
            || backoff != Backoff.NONE
            || maxBackoffMillis != Job.UNSET
            || jitterPercent != 0
            || timeoutMillis != Job.UNSET;
    out.putLong(priority)
        .putLong(
            (name.length > 0 ? HAS_NAME : 0)
                | (tuned ? HAS_TUNING : 0)
                | (group != null ? HAS_GROUP : 0)
                | (dedupKey != null ? HAS_DEDUP : 0)
                | (flow != null ? HAS_FLOW : 0)
                | (throttled ? IS_THROTTLED : 0)
                | (hasSerialId ? HAS_SERIAL_ID : 0)
                | pins
                | (step > 0 ? HAS_STEP : 0)
                | (headers.isEmpty() ? 0 : HAS_HEADERS)
                | (lifo ? IS_LIFO : 0));
    if (name.length > 0) {
      out.putBytes(name);
    }
    if (tuned) {
      out.putLong(attempts).putLong(Fields.code(backoff)).putLong(backoffMillis);
      out.putLong(maxBackoffMillis).putLong(jitterPercent).putLong(timeoutMillis);
    }
    if (group != null) {
      out.putBytes(group);
    }
    if (dedupKey != null) {
      out.putBytes(dedupKey);
    }
    if (flow != null) {
      flow.write(out);
    }
    if (step > 0) {
      out.putLong(step);
    }
    if (!headers.isEmpty()) {
      headers.forEach(out.putLong(headers.size() / 2)::putBytes);
    }
  }

  static JobOptions read(EffectReader in) {
    JobOptions options = new JobOptions();
    options.priority = in.getInt();
    int parts = in.getInt();
    options.throttled = (parts & IS_THROTTLED) != 0;
    options.hasSerialId = (parts & HAS_SERIAL_ID) != 0;
    options.lifo = (parts & IS_LIFO) != 0;
    options.pins = parts & (PINS_ATTEMPTS | PINS_JITTER | PINS_TIMEOUT);
    if ((parts & HAS_NAME) != 0) {
      options.name = in.getBytes();
    }
    if ((parts & HAS_TUNING) != 0) {
      options.attempts = in.getInt();
      options.backoff = Fields.getEnum(in, Backoff.values());
      options.backoffMillis = in.getLong();
      options.maxBackoffMillis = in.getLong();
      options.jitterPercent = in.getInt();
      options.timeoutMillis = in.getLong();
    }
    options.group = (parts & HAS_GROUP) != 0 ? in.getBytes() : null;
    options.dedupKey = (parts & HAS_DEDUP) != 0 ? in.getBytes() : null;
    options.flow = (parts & HAS_FLOW) != 0 ? FlowLink.read(in) : null;
    options.step = (parts & HAS_STEP) != 0 ? in.getInt() : 0;
    if ((parts & HAS_HEADERS) != 0) {
      byte[][] words = new byte[2 * Objects.checkIndex(in.getInt(), MAX_HEADERS + 1)][];
      Arrays.setAll(words, unused -> in.getBytes());
      options.headers = Arrays.asList(words);
    }
    return options;
  }
}
