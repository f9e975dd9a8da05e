package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;

/**
 * Sums costs by key in bounded memory. When full it keeps the costlier half, so a key's sum may
 * lack what it cost while it was among the cheap ones.
 */
final class KeyCosts {
  private static final int CAPACITY = 4096;
  private static final int MAX_KEY_BYTES = 512 << 10;

  private final Map<byte[], Long> costs = new TreeMap<>(Arrays::compareUnsigned);
  private long keyBytes;

  void add(byte[] key, long cost) {
    merge(key, cost);
    if (costs.size() > CAPACITY || keyBytes > MAX_KEY_BYTES) {
      List<Map.Entry<byte[], Long>> kept = highest(CAPACITY / 2);
      costs.clear();
      keyBytes = 0;
      for (Map.Entry<byte[], Long> entry : kept) {
        if (keyBytes + entry.getKey().length <= MAX_KEY_BYTES / 2) {
          merge(entry.getKey(), entry.getValue());
        }
      }
    }
  }

  private void merge(byte[] key, long cost) {
    int sizeBefore = costs.size();
    costs.merge(key, cost, Long::sum);
    keyBytes += costs.size() > sizeBefore ? key.length : 0;
  }

  void writeHighest(ReplySink reply, int count, LongUnaryOperator toReportedUnit) {
    List<Map.Entry<byte[], Long>> highest = highest(count);
    reply.array(2 * highest.size());
    for (Map.Entry<byte[], Long> entry : highest) {
      reply.bulk(entry.getKey());
      reply.integer(toReportedUnit.applyAsLong(entry.getValue()));
    }
  }

  private List<Map.Entry<byte[], Long>> highest(int count) {
    return costs.entrySet().stream()
        .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
        .limit(count)
        .map(Map.Entry::copyOf)
        .toList();
  }
}
