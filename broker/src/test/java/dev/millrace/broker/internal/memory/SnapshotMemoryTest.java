package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.FrozenKeys;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Compares what an image is counted to keep alive with what the collector frees as it ends. */
class SnapshotMemoryTest {
  private static final long SLACK_BYTES = 48 << 10;

  /** In each command, # is a number. The changes go through the numbers in steps. */
  private record Case(int count, String fill, int step, String change) {}

  private static final List<Case> CASES =
      List.of(
          new Case(40_000, "RPUSH k element-of-a-list:#", 200, "LSET k # x"),
          new Case(40_000, "RPUSH k element:#", 400, "LINSERT k BEFORE element:# x"),
          new Case(40_000, "RPUSH k element:#", 400, "LREM k 1 element:#"),
          new Case(20_000, "XADD k 1-1# field value-of-an-entry:#", 100, "XDEL k 1-1#"),
          new Case(40_000, "HSET k field:# 1", 100, "HINCRBY k field:# 1"),
          new Case(40_000, "SADD k member:#", 100, "SREM k member:#"),
          new Case(20_000, "ZADD k # member:#", 50, "ZINCRBY k 1 member:#"),
          new Case(3000, "HSET k:# a 1 b " + "x".repeat(200), 1, "HINCRBY k:# a 1"),
          new Case(10, "SETRANGE k:# 100000 x", 1, "SETRANGE k:# 0 y"),
          new Case(40_000, "SET k:# x", 100, "SET other:# x"),
          new Case(20_000, "JOB.ADD k x ID id:# DELAY 99999999", 50, "JOB.REMOVE k id:#"),
          new Case(200, "JOB.ADD k:# x", 1, "JOB.ADD k:# x"),
          new Case(20_000, "RPUSH k element-of-a-list:#", 4, "LMOVE k k LEFT RIGHT"),
          new Case(20_000, "XADD k * field value:#", 4, "XADD k MAXLEN 20000 * field value:#"));

  @Test
  void anImageKeepsWhatItIsCountedToKeep() throws Exception {
    Collector.runAlone(SnapshotMemoryTest.class);
  }

  public static void main(String[] arguments) {
    List<String> misses = new ArrayList<>();
    for (Case each : CASES) {
      try (Broker broker = Broker.inMemory()) {
        Engine engine = broker.unwrap(Engine.class);
        repeat(broker, each.fill, each.count, 1);
        FrozenKeys[] image = {engine.call(engine.keyspace()::freezeKeys)};
        repeat(broker, each.change, each.count, each.step);
        long countedBytes = engine.call(engine.keyspace()::bytesKeptByImages);
        long beforeBytes = Collector.liveBytes();
        image[0].close();
        image[0] = null;
        long keptBytes = beforeBytes - Collector.liveBytes();
        String line = "%s: %d counted, %d kept".formatted(each.change, countedBytes, keptBytes);
        System.out.println(line);
        if (countedBytes + SLACK_BYTES < keptBytes * 0.9
            || countedBytes - SLACK_BYTES > keptBytes * 2) {
          misses.add(line);
        }
      }
    }
    assertThat(misses).isEmpty();
  }

  private static void repeat(Broker broker, String command, int count, int step) {
    for (int number = 0; number < count; number += step) {
      List<String> words = List.of(command.replace("#", "" + number).split(" "));
      broker.call(words.get(0), words.subList(1, words.size()).toArray());
    }
  }
}
