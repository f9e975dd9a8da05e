package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.PartitionRules;
import dev.millrace.broker.internal.jobs.QueueQueries;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A job as it was added, with the defaults of its queue. Later changes do not show in it. */
public final class EnqueuedJob {
  private final byte[] queueKey;
  private final Job job;

  EnqueuedJob(byte[] queueKey, byte[] packed) {
    this.queueKey = queueKey;
    job = QueueQueries.unpack(packed);
  }

  /** The name of its queue, also if that is sharded. */
  public String queue() {
    return text(PartitionRules.queueOf(queueKey));
  }

  public String id() {
    return text(job.key());
  }

  /** Empty if it has none. */
  public String name() {
    return text(job.options().name);
  }

  /** As UTF-8. The Java client writes JSON, unless the payload is a string or bytes. */
  public String payload() {
    return text(payloadBytes());
  }

  /**
   * Reads the payload as JSON, with Jackson and the modules that it finds on the class path. A
   * string or bytes are given as they are.
   *
   * @throws IllegalArgumentException if it is not JSON for this type
   */
  public <T> T payload(Class<T> type) {
    return Payloads.read(payloadBytes(), type);
  }

  public byte[] payloadBytes() {
    return Arrays.copyOfRange(job.packed(), job.payloadOffset(), job.packed().length);
  }

  public Optional<String> group() {
    return Optional.ofNullable(job.options().group).map(EnqueuedJob::text);
  }

  public Map<String, String> headers() {
    List<byte[]> words = job.options().headers();
    Map<String, String> headers = new LinkedHashMap<>();
    for (int i = 0; i < words.size(); i += 2) {
      headers.put(text(words.get(i)), text(words.get(i + 1)));
    }
    return Collections.unmodifiableMap(headers);
  }

  public int priority() {
    return job.options().priority;
  }

  /** How many it is allowed. */
  public int attempts() {
    return job.options().attempts;
  }

  /** By the server's clock. */
  public Instant addedAt() {
    return Instant.ofEpochMilli(job.createdAtMillis());
  }

  /** How long after {@link #addedAt} it may run. */
  public Duration delay() {
    return Duration.ofMillis(Math.max(0, job.dueAtMillis() - job.createdAtMillis()));
  }

  /** Such as {@code @1 (name: remind, delay: 24h) {"order":7}}. */
  @Override
  public String toString() {
    List<String> facts = new ArrayList<>();
    if (!name().isEmpty()) {
      facts.add("name: " + DatabaseDump.word(job.options().name));
    }
    byte[] group = job.options().group;
    if (group != null) {
      facts.add("group: " + DatabaseDump.word(group));
    }
    if (priority() != 0) {
      facts.add("priority: " + priority());
    }
    if (attempts() != 1) {
      facts.add("attempts: " + attempts());
    }
    if (!delay().isZero()) {
      facts.add("delay: " + DatabaseDump.duration(delay().toMillis()));
    }
    if (!job.options().headers().isEmpty()) {
      facts.add(
          "headers: "
              + QueueDump.headers(
                  new Reply.Pairs(
                      job.options().headers().stream().<Reply>map(Reply.Bulk::new).toList())));
    }
    return QueueDump.line(job.key(), facts, payloadBytes());
  }

  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
