package dev.millrace.broker.internal.handler.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BlockedReadTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void anEntryWakesEveryReaderAtOnce() {
    broker.run("XADD s 1 f old");
    CompletableFuture<Reply> first = broker.start("XREAD BLOCK 5000 STREAMS s $");
    CompletableFuture<Reply> second = broker.start("XREAD BLOCK 0 STREAMS missing s $ 1");
    CompletableFuture<Reply> ahead = broker.start("XREAD BLOCK 5000 STREAMS s 2");
    broker.run("XADD s 2 f new");
    assertThat(first.join())
        .hasToString("{\"s\": [[\"2-0\", [\"f\", \"new\"]]]}")
        .isEqualTo(second.join());
    broker.advance(Duration.ofSeconds(5));
    assertThat(ahead.join()).hasToString("nil");
  }

  @Test
  void aReaderOutlastsItsKey() {
    CompletableFuture<Reply> reader = broker.start("XREAD BLOCK 0 STREAMS s $");
    List.of("SET s text", "DEL s", "XADD s 1 f v").forEach(broker::run);
    assertThat(reader.join().toString()).contains("1-0");
  }

  @Test
  void consumersOfAGroupTakeTurns() {
    broker.run("XGROUP CREATE s g $ MKSTREAM");
    CompletableFuture<Reply> ann = broker.start("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
    CompletableFuture<Reply> bob = broker.start("XREADGROUP GROUP g bob BLOCK 0 STREAMS s >");
    broker.run("XADD s 1 f v");
    broker.run("XADD s 2 f v");
    assertThat(ann.join().toString()).contains("1-0");
    assertThat(bob.join().toString()).contains("2-0").doesNotContain("1-0");
  }

  @Test
  void aConsumerHearsThatItsGroupIsGone() {
    Map.of("XGROUP DESTROY s g", "NOGROUP", "DEL s", "NOGROUP", "SET s text", "WRONGTYPE")
        .forEach(
            (command, error) -> {
              broker.run("XGROUP CREATE s g $ MKSTREAM");
              CompletableFuture<Reply> reader =
                  broker.start("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
              broker.run(command);
              assertThat(reader.handle((reply, failure) -> failure).join())
                  .hasMessageContaining(error);
              broker.run("DEL s");
            });
  }

  @Test
  void aClaimingReaderWakesWhenAnEntryHasIdledLongEnough() {
    broker.run("XGROUP CREATE s g $ MKSTREAM");
    CompletableFuture<Reply> ann = broker.start("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
    CompletableFuture<Reply> hasty =
        broker.start("XREADGROUP GROUP g cy BLOCK 99 CLAIM 100 STREAMS s >");
    CompletableFuture<Reply> bob =
        broker.start("XREADGROUP GROUP g bob BLOCK 0 CLAIM 100 STREAMS s >");
    CompletableFuture<Reply> late =
        broker.start("XREADGROUP GROUP g di BLOCK 150 CLAIM 100 STREAMS s >");
    broker.run("XADD s 1 f v");
    assertThat(ann.join().toString()).contains("1-0");
    broker.advance(Duration.ofMillis(99));
    assertThat(hasty.join()).hasToString("nil");
    broker.advance(Duration.ofMillis(1));
    assertThat(bob.join()).hasToString("{\"s\": [[\"1-0\", [\"f\", \"v\"], 100, 1]]}");
    broker.advance(Duration.ofMillis(50));
    assertThat(late.join()).hasToString("nil");
  }
}
