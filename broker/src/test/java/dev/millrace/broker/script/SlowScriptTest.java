package dev.millrace.broker.script;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.config.Host;
import dev.millrace.broker.config.Settings;
import dev.millrace.broker.time.ManualClock;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlowScriptTest {
  private final ListJournal journal = new ListJournal(List.of());

  @AutoClose
  private final Broker broker =
      Broker.builder()
          .journal(journal)
          .host(new IdleHost())
          .clock(new ManualClock(TestBroker.START))
          .config("busy-reply-threshold", "1")
          .build();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "while true do end",
        "while true do pcall(function() while true do redis.call('ping') end end) end",
        "local function f() return f() end f()",
        "coroutine.wrap(function() while true do redis.pcall('get', 'k') end end)()",
        "local function f(n) while n == 0 do end f(n - 1) end f(10000)",
        "string.find(('a'):rep(100), ('a*'):rep(50) .. 'b')",
      })
  void aScriptThatHasNotWrittenCanBeKilled(String script) {
    CompletableFuture<String> slow = startUntilBusy("EVAL", script, 0);
    assertThat(run("FUNCTION", "KILL")).startsWith("-BUSY").contains("SCRIPT KILL");
    assertThat(run("SCRIPT", "KILL")).isEqualTo("OK");
    assertThat(slow.join()).startsWith("-ERR Script killed by user with SCRIPT KILL... script:");
    assertThat(run("EVAL", "return 1", 0)).isEqualTo("1");
  }

  @Test
  void aFunctionShowsInTheStatsAndHasItsOwnKill() {
    run(
        "FUNCTION",
        "LOAD",
        "#!lua name=l\nredis.register_function('f', function() while 1 do end end)");
    CompletableFuture<String> slow = startUntilBusy("FCALL", "f", 0);
    assertThat(run("SCRIPT", "KILL")).startsWith("-BUSY").contains("FUNCTION KILL");
    assertThat(run("FUNCTION", "STATS")).contains("\"f\", \"command\": [\"FCALL\", \"f\", \"0\"]");
    assertThat(run("FUNCTION", "KILL")).isEqualTo("OK");
    assertThat(slow.join()).endsWith("script: f, on @user_function:2.");
  }

  @Test
  void aScriptThatHasWrittenEndsOnlyWithTheBrokerAndLeavesNothing() {
    List<Object> heard = new CopyOnWriteArrayList<>();
    broker.subscribe(heard::add, "news");
    String script = "redis.call('set', 'k', 1) redis.call('publish', 'news', 1) while true do end";
    CompletableFuture<String> slow = startUntilBusy("EVAL", script, 0);
    assertThat(run("SCRIPT", "KILL")).startsWith("-UNKILLABLE");
    broker.close();
    assertThat(slow.join()).contains("closed");
    assertThat(journal.records()).isEmpty();
    assertThat(heard).isEmpty();
  }

  @Test
  void shutdownNosaveEndsAScriptThatHasWrittenAtOnce() {
    CompletableFuture<String> slow =
        startUntilBusy("EVAL", "redis.call('set', 'k', 1) while true do end", 0);
    assertThat(run("SHUTDOWN")).startsWith("-BUSY");
    CompletableFuture<Reply> shutdown = broker.callAsync("SHUTDOWN", "NOSAVE");
    assertThat(slow.join()).contains("closed");
    assertThat(journal.records()).isEmpty();
    assertThat(shutdown).isNotCompleted();
  }

  /** Leaves the closing to the test. */
  private static final class IdleHost implements Host {
    @Override
    public Path configFile() {
      return null;
    }

    @Override
    public void rewriteConfigFile(Settings settings) {}

    @Override
    public void beginShutdown() {}
  }

  private CompletableFuture<String> startUntilBusy(String command, Object... arguments) {
    CompletableFuture<String> slow =
        CompletableFuture.supplyAsync(
            () -> run(command, arguments), task -> new Thread(task).start());
    while (!run("PING").startsWith("-BUSY")) {
      assertThat(slow).isNotDone();
      Thread.onSpinWait();
    }
    return slow;
  }

  private String run(String command, Object... arguments) {
    return Replies.of(broker, command, arguments);
  }
}
