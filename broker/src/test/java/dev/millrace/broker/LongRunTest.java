package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LongRunTest {
  private static final int THRESHOLD_BYTES = 1 << 20;
  private static final String THOUSAND_JOBS =
      """
      for i = 1, 1000 do
        redis.call('JOB.ADD', 'jobs', ARGV[1])
        local job = redis.call('JOB.TAKE', 'jobs')[1]
        redis.call('JOB.DONE', 'jobs', job[1], job[2])
      end""";

  @TempDir Path directory;

  @Test
  void diskUseLevelsOffUnderEndlessAddAndComplete() throws IOException, InterruptedException {
    ManualClock clock = new ManualClock(TestBroker.START);
    try (Broker broker =
        Broker.builder()
            .directory(directory)
            .clock(clock)
            .config("auto-aof-rewrite-min-size", "" + THRESHOLD_BYTES)
            .build()) {
      // By then the finished jobs, events and remembered ids have all reached their limits.
      work(broker, clock, 5);
      broker.call("SAVE");
      long liveBytes = broker.unwrap(Engine.class).journal().status().snapshotBytes();
      work(broker, clock, 25);
      assertThat(broker.unwrap(Engine.class).journal().status().snapshotBytes())
          .isLessThan(liveBytes * 5 / 4);
    }
    // The payloads alone came to 15 MB. The reserve is room that is kept free, and holds no data.
    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(
              files
                  .filter(file -> !file.endsWith("reserve"))
                  .mapToLong(file -> file.toFile().length())
                  .sum())
          .isLessThan(3 * THRESHOLD_BYTES);
    }
  }

  private static void work(Broker broker, ManualClock clock, int minutes)
      throws InterruptedException {
    for (int minute = 0; minute < minutes; minute++) {
      broker.call("EVAL", THOUSAND_JOBS, 0, "x".repeat(500));
      clock.advance(Duration.ofMinutes(1));
      while (isSnapshotDueOrRunning(broker)) {
        Thread.sleep(1);
      }
    }
  }

  private static boolean isSnapshotDueOrRunning(Broker broker) {
    var status = broker.unwrap(Engine.class).journal().status();
    return status.snapshotRunning()
        || status.logBytes() > Math.max(THRESHOLD_BYTES, status.snapshotBytes());
  }
}
