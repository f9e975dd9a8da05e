package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HotKeyCommandsTest {
  @AutoClose private final TestBroker broker = new TestBroker();

  @Test
  void goesThroughItsStatesAsRedisDoes() {
    broker.expect(
        """
        HOTKEYS GET => nil
        HOTKEYS STOP => nil
        HOTKEYS START COUNT 1 => -ERR METRICS parameter is required
        HOTKEYS START METRICS 2 CPU => -ERR METRICS count does not match number of metric types provided
        HOTKEYS START METRICS 2 NET NET => -ERR METRICS NET defined more than once!
        HOTKEYS START METRICS 1 CPU COUNT 65 => -ERR COUNT must be between 1 and 64
        HOTKEYS START METRICS 1 CPU => OK
        HOTKEYS START METRICS 1 CPU => -ERR hotkey tracking session already in progress
        HOTKEYS RESET => -ERR hotkey tracking session in progress, stop tracking first
        HOTKEYS STOP => OK
        HOTKEYS RESET => OK
        HOTKEYS GET => nil
        """);
  }

  @Test
  void findsTheBusiestAmongManyKeysUntilItsTimeIsUp() {
    broker.run("HOTKEYS START METRICS 1 NET COUNT 2 DURATION 5");
    for (int i = 0; i < 10_000; i++) {
      broker.call("GET", "cold" + i);
      broker.call("GET", "hot");
    }
    broker.call("EVAL", "redis.call('get', 'hot')", 1, "scripted", "x".repeat(1000));
    broker.advance(Duration.ofSeconds(6));
    broker.call("SET", "late", "x".repeat(5000));
    assertThat(broker.run("HOTKEYS GET"))
        .containsPattern("tracking-active\\W+0")
        .containsPattern("collection-duration-ms\\W+5000")
        .contains("[\"hot\", 220000, \"scripted\", 1075]");
  }
}
