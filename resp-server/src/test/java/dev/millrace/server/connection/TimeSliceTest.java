package dev.millrace.server.connection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.ManualClock;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** A pipeline of slow commands lets other connections in between them. */
class TimeSliceTest {
  private static final int SLOW_COMMANDS = 400;

  private final ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
  private volatile Wire neighbour;
  private int slowRuns;

  @Test
  void aNeighbourIsServedBeforeThePipelineEnds() throws IOException {
    try (TestServer server =
        new TestServer(Broker.builder().clock(clock).config("io-threads", "1"))) {
      CommandTable commands = server.broker.unwrap(Engine.class).commands();
      Runnable declare =
          () -> {
            CommandTable.Family family = commands.family(Group.SERVER);
            family.add("SLOW", 1, this::slow).summary("Takes its time.");
            family.add("RUNS", 1, call -> call.reply().integer(slowRuns)).summary("Counts.");
          };
      server.broker.unwrap(Engine.class).run(() -> commands.defer(declare));
      neighbour = server.connect();
      assertThat(neighbour.ask("RUNS")).isEqualTo(":0");

      server
          .connect()
          .send("SLOW\r\n".repeat(SLOW_COMMANDS))
          .expect("+OK\r\n".repeat(SLOW_COMMANDS));

      assertThat(Integer.parseInt(neighbour.readLine().substring(1))).isLessThan(SLOW_COMMANDS / 2);
    }
  }

  /** The first one has the neighbour ask, so that its question is sure to come in mid-pipeline. */
  private void slow(Call call) {
    if (slowRuns++ == 0) {
      try {
        neighbour.send("RUNS\r\n");
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    clock.skip(Duration.ofMillis(10));
    call.reply().ok();
  }
}
