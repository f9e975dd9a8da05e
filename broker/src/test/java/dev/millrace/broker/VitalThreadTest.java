package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Journal;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An embedded broker that has lost a thread fails its calls with the cause. */
class VitalThreadTest {
  private static final String ERROR = "ERR the broker has failed: java.lang.InternalError: broken";

  /** Only the timer thread asks how long to sleep. */
  private static final class FatalClock extends WallClock {
    @Override
    public long nanosUntil(long wallMillis) {
      throw new InternalError("broken");
    }
  }

  @Test
  void theSyncThreadsDeathFailsBlockedCallsAndReleasesThoseWhoWaitForTheDisk(
      @TempDir Path directory) {
    try (Broker broker = Broker.open(directory)) {
      CompletableFuture<Reply> blocked = broker.callAsync("BLPOP", "list", 0);
      Journal journal = broker.unwrap(Engine.class).journal();
      long next = broker.unwrap(Engine.class).call(journal::readBarrier) + 1;
      Runnable broken =
          () -> {
            throw new InternalError("broken");
          };
      // The first fails a sync, and the second the recovery from that.
      journal.whenSettled(next, broken);
      journal.whenSettled(next + 1, broken);
      CompletableFuture<Boolean> released = new CompletableFuture<>();
      journal.whenSettled(next + 2, () -> released.complete(true));

      TestBroker.run(broker, "SET key value");

      assertThatThrownBy(blocked::join).cause().hasMessage(ERROR);
      assertThat(released.join()).isTrue();
      assertThat(TestBroker.run(broker, "GET key")).isEqualTo("-" + ERROR);
    }
  }

  @Test
  void theTimerThreadsDeathFailsBlockedAndLaterCalls() {
    try (Broker broker = Broker.builder().clock(new FatalClock()).build();
        BrokerConnection connection = broker.connect()) {
      CompletableFuture<Reply> single = broker.callAsync("BLPOP", "list", 0);
      CompletableFuture<Reply> own = connection.callAsync("JOB.TAKE", "q", "BLOCK", 0);

      broker.call("SET", "mortal", "x", "EX", 100);

      assertThatThrownBy(single::join).cause().hasMessage(ERROR);
      assertThatThrownBy(own::join).cause().hasMessage(ERROR);
      assertThat(TestBroker.run(broker, "PING")).isEqualTo("-" + ERROR);
      assertThat(TestBroker.run(connection, "PING")).isEqualTo("-" + ERROR);
      assertThatThrownBy(() -> broker.subscribe(message -> {}, "news")).hasMessage(ERROR);
    }
  }
}
