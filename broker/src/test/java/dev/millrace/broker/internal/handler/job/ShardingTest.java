package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.jobs.PartitionRules;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class ShardingTest {
  @Test
  void theNameHoldsThePartitionsAndNoJob() {
    try (Transcript jobs = new Transcript()) {
      jobs.expect(
          """
          QUEUE.SHARD orders 0 => -ERR the count of partitions must be an integer from 1 to 256
          QUEUE.SHARD {shop}orders 2 => -ERR a sharded queue's name has ...
          QUEUE.PARTITIONS orders => []
          QUEUE.SHARD orders 2 => ["orders#0{106}", "orders#1{107}"]
          JOB.TAKE orders => -SHARDED ...
          QUEUE.COUNTS orders => -SHARDED ...
          QUEUE.PAUSE orders => -SHARDED ...
          FLOW.ADD 2 plain orders JOB plain 0 x JOB orders 1 y => -SHARDED ...
          QUEUE.CONFIG orders#1{107} => OK
          QUEUE.LIST => ["orders#1{107}"]
          """);
      jobs.broker.call("RESTORE", "copy", 0, jobs.broker.call("DUMP", "orders").asBytes());
      jobs.expect("QUEUE.PARTITIONS copy => [\"orders#0{106}\", \"orders#1{107}\"]");
    }
  }

  @Test
  void readinessFollowsWhatATakeWouldGet() {
    try (Transcript jobs = new Transcript()) {
      jobs.expect(
          """
          JOB.READY q => 0
          JOB.MADD q JOB x ID a GROUP g JOB y ID b GROUP g
          JOB.READY q => 1
          QUEUE.PAUSE q
          JOB.READY q => 0
          QUEUE.RESUME q
          """);
      jobs.take("q");
      List<CompletableFuture<Reply>> waits =
          List.of(
              jobs.broker.start("JOB.READY q BLOCK 0"), jobs.broker.start("JOB.READY q BLOCK 0"));
      assertThat(waits).noneMatch(CompletableFuture::isDone);
      jobs.expect("JOB.DONE q a <a>");
      assertThat(waits).map(wait -> wait.join().asLong()).containsExactly(1L, 1L);
      assertThat(jobs.take("q")).isEqualTo("b");
    }
  }

  @Property(tries = 50, seed = "3")
  void partitionsSpreadEvenlyOverShards(
      @ForAll @AlphaChars @StringLength(min = 1, max = 8) String name,
      @ForAll @IntRange(min = 1, max = 256) int count,
      @ForAll @IntRange(min = 1, max = 100) int shardCount) {
    List<IntPredicate> shards =
        IntStream.range(0, shardCount)
            .<IntPredicate>mapToObj(shard -> slot -> slot * shardCount / HashSlot.COUNT == shard)
            .toList();
    List<byte[]> keys = PartitionRules.deal(Bytes.of(name), count, shards);
    IntSummaryStatistics shares =
        shards.stream()
            .mapToInt(shard -> (int) keys.stream().mapToInt(HashSlot::of).filter(shard).count())
            .summaryStatistics();
    assertThat(shares.getSum()).isEqualTo(count);
    assertThat(shares.getMax() - shares.getMin()).isLessThanOrEqualTo(1);
  }
}
