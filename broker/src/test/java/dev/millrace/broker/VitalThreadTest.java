package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.time.Clock;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** An embedded broker that has lost a thread fails its calls with the cause. */
class VitalThreadTest {
  private static final String ERROR = "ERR the broker has failed: java.lang.InternalError: broken";

  /** Only the timer thread asks how long to sleep. */
  private static final class FatalClock implements Clock {
    @Override
    public long wallMillis() {
      return TestBroker.START.toEpochMilli();
    }

    @Override
    public long monotonicNanos() {
      return 0;
    }

    @Override
    public int slackMillis() {
      return 0;
    }

    @Override
    public long nanosUntil(long wallMillis) {
      throw new InternalError("broken");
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
