package dev.millrace.broker.internal.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.Reply;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.ManualClock;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlowScriptTest {
  private final ListJournal journal = new ListJournal(List.of());

  @AutoClose
  private final Broker broker =
      Broker.builder()
          .customize(EngineAssembly.class, parts -> parts.journal(journal).host(new IdleHost()))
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

  @Test
  void nobodyIsServedFromAScriptThatIsCutShort() {
    List<Object> heard = new CopyOnWriteArrayList<>();
    Subscription subscription = broker.subscribe(heard::add, "news");
    CompletableFuture<Reply> pop = broker.callAsync("BLPOP", "list", 0);
    String script = "redis.call('rpush','list',1) redis.call('publish','news',1) while 1 do end";
    CompletableFuture<String> slow = startUntilBusy("EVAL", script, 0);
    var unused = broker.callAsync("SHUTDOWN", "NOSAVE");
    slow.join();
    assertThatThrownBy(() -> broker.unwrap(Engine.class).storedState().freeze(() -> {}))
        .isInstanceOf(CancellationException.class);
    broker.close();
    subscription.ended().join();
    assertThat(heard).isEmpty();
    assertThatThrownBy(pop::join).hasMessageContaining("closed");
  }

  @Test
  void whatATransactionPublishesBeforeItsSlowScriptWaitsForItsRecord() {
    List<Object> heard = new CopyOnWriteArrayList<>();
    Subscription subscription = broker.subscribe(heard::add, "__keyevent@0__:set");
    run("CONFIG", "SET", "notify-keyspace-events", "EA");
    int recordsBefore = journal.records().size();
    CompletableFuture<Reply> exec = startSpinningTransactionWith("SET", "k", 1);
    broker.close();
    subscription.ended().join();
    assertThatThrownBy(exec::join).hasMessageContaining("closed");
    assertThat(journal.records()).hasSize(recordsBefore);
    assertThat(heard).isEmpty();
  }

  @Test
  void aPauseDoesNotHoldTheKill() {
    CompletableFuture<Reply> exec = startSpinningTransactionWith("CLIENT", "PAUSE", 1);
    assertThat(run("SCRIPT", "KILL")).isEqualTo("OK");
    assertThat(exec.join().toString()).contains("killed");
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
    return startUntilBusy(() -> run(command, arguments));
  }

  private CompletableFuture<Reply> startSpinningTransactionWith(String first, Object... arguments) {
    BrokerConnection connection = broker.connect();
    connection.call("MULTI");
    connection.call(first, arguments);
    connection.call("EVAL", "while true do end", 0);
    return startUntilBusy(() -> connection.call("EXEC"));
  }

  private <T> CompletableFuture<T> startUntilBusy(Supplier<T> call) {
    CompletableFuture<T> slow =
        CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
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
