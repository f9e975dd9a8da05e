package dev.millrace.broker.internal.stats;

import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;

/** What the transports count for {@code INFO}. Any thread may call. */
public final class Traffic {
  /** Each is named as in {@code INFO}. */
  public enum Counter {
    TOTAL_NET_INPUT_BYTES,
    TOTAL_NET_OUTPUT_BYTES,
    TOTAL_READS_PROCESSED,
    TOTAL_WRITES_PROCESSED,
    REJECTED_CONNECTIONS,
    EVICTED_CLIENTS,
    CLIENT_QUERY_BUFFER_LIMIT_DISCONNECTIONS,
    CLIENT_OUTPUT_BUFFER_LIMIT_DISCONNECTIONS
  }

  private final Map<Counter, LongAdder> counts = new EnumMap<>(Counter.class);

  public Traffic() {
    for (Counter counter : Counter.values()) {
      counts.put(counter, new LongAdder());
    }
  }

  public LongAdder count(Counter counter) {
    return Objects.requireNonNull(counts.get(counter));
  }

  public void reset() {
    counts.values().forEach(LongAdder::reset);
  }
}
