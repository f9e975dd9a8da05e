package dev.millrace.broker.command.admin;

import dev.millrace.broker.reply.ReplySink;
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

  private final Map<byte[], Long> costs = new TreeMap<>(Arrays::compareUnsigned);

  void add(byte[] key, long cost) {
    costs.merge(key, cost, Long::sum);
    if (costs.size() > CAPACITY) {
      List<Map.Entry<byte[], Long>> kept = highest(CAPACITY / 2);
      costs.clear();
      kept.forEach(entry -> costs.put(entry.getKey(), entry.getValue()));
    }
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
