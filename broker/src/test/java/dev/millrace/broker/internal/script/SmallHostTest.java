package dev.millrace.broker.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Runs brokers in JVMs with little heap and stack, which end at their first OutOfMemoryError. */
class SmallHostTest {
  private static final int STACK_BYTES = 256 << 10;

  @Test
  void runawayScriptsEndAsErrorsAndLeaveTheHostWell() throws Exception {
    assertThat(runMain(Runaways.class)).endsWith("survived");
  }

  @Test
  void aLibraryThatHoardsIsRestartedAndOthersKeepTheirVariables() throws Exception {
    assertThat(runMain(Hoarders.class)).endsWith("survived");
  }

  @Test
  void aBrokerThatRunsNoScriptLoadsNoLuaClass() throws Exception {
    assertThat(runMain(NoScripts.class, "-verbose:class"))
        .contains("broker.internal.script.ScriptCommands")
        .doesNotContain("broker.internal.lua.");
  }

  private static String runMain(Class<?> main, String... flags) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(flags));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  static final class NoScripts {
    public static void main(String[] arguments) {
      try (Broker broker = Broker.inMemory()) {
        broker.call("SET", "k", "v");
        broker.call("INFO");
        broker.call("SCRIPT", "EXISTS", "x");
        broker.call("SCRIPT", "FLUSH");
        broker.call("FUNCTION", "FLUSH");
        broker.call("FUNCTION", "LIST");
        broker.call("FUNCTION", "STATS");
      }
    }
  }

  static final class Hoarders {
    private static final int CALLS = 300;
    private static final List<String> WAYS_TO_KEEP =
        List.of(
            "kept[#kept + 1] = args[1]",
            "kept[args[1] .. calls] = true",
            "local before, text = kept, ('x'):rep(1e5) kept = function() return before, text end",
            "local t = {} for i = 1, 4000 do t[i] = i end kept = setmetatable(t, kept)");

    public static void main(String[] arguments) {
      try (Broker broker = Broker.inMemory()) {
        broker.call("FUNCTION", "LOAD", library("modest", "", "kept[calls % 5] = args[1]"));
        long modestCalls = 0;
        for (String way : WAYS_TO_KEEP) {
          broker.call("FUNCTION", "LOAD", "REPLACE", library("hoard", "", way));
          for (int i = 0; i < CALLS; i++) {
            assertThat(broker.call("FCALL", "hoard", 0, new byte[100_000]).asLong())
                .as(way)
                .isLessThan(100);
            assertThat(broker.call("FCALL", "modest", 0, new byte[100_000]).asLong())
                .isEqualTo(++modestCalls);
          }
        }
        String large = "local text = ('x'):rep(3e6)";
        broker.call("FUNCTION", "LOAD", library("first", large, "kept = text"));
        broker.call("FUNCTION", "LOAD", "REPLACE", library("first", large, "kept = text"));
        assertThat(Replies.of(broker, "FUNCTION", "LOAD", library("second", large, "kept = text")))
            .contains("Libraries would keep more than their limit");
        broker.call("FUNCTION", "DELETE", "first");
        broker.call("FUNCTION", "LOAD", library("second", large, "kept = text"));
        broker.call("FUNCTION", "RESTORE", broker.call("FUNCTION", "DUMP").asBytes(), "FLUSH");
        assertThat(Replies.of(broker, "FUNCTION", "LOAD", library("first", large, "kept = text")))
            .contains("Libraries would keep more than their limit");
      }
      System.out.println("survived");
    }

    private static String library(String name, String atLoad, String atCall) {
      return String.join(
          "\n",
          "#!lua name=" + name,
          "local kept, calls = {}, 0 " + atLoad,
          "redis.register_function('" + name + "', function(keys, args)",
          "calls = calls + 1 " + atCall + " return calls end)");
    }
  }

  static final class Runaways {
    private static final Map<String, List<String>> SCRIPTS_BY_ERROR =
        Map.of(
            "stack overflow",
            List.of("local function f() redis.call('ping') return 1 + f() end f()"),
            "too many syntax levels",
            List.of("return " + "{".repeat(100_000)),
            "too many nested",
            List.of("cjson.decode(('['):rep(1e6))"),
            "reached lua stack limit",
            List.of("local t = {} t[1] = t return t"),
            "reply is larger than its limit",
            List.of(
                "local t = {} for i = 1, 100 do t = {t, t} end return t",
                "local t, s = {}, ('x'):rep(1e6) for i = 1, 1e4 do t[i] = s end return t"),
            "not enough memory",
            List.of(
                "return ('x'):rep(4e8)",
                "local t = {} while true do t[#t + 1] = {} end",
                "local t = {} while true do t[#t + 1] = redis.pcall('ping') end",
                "local t = {} redis.call('setrange', 'k', 1e5, 'x')"
                    + " while true do t[#t + 1] = redis.call('getrange', 'k', 1, -1) end"),
            "no room to build this result",
            List.of("redis.call('zadd', 'k', 1, 'a') redis.call('zrandmember', 'k', -1e6)"),
            "wrote or published more than its limit",
            List.of(
                "while true do redis.pcall('publish', 'news', 'x') end",
                "while true do pcall(redis.call, 'rpush', 'k', 'x') end",
                "while true do redis.call('set', 'k', 'x') end",
                "for i = 1, 1e9 do redis.call('setrange', i, 1e6, 'x') end"));

    public static void main(String[] arguments) throws Exception {
      FutureTask<?> task = new FutureTask<>(Runaways::runAll, null);
      new Thread(null, task, "small", STACK_BYTES).start();
      task.get();
      System.out.println("survived");
    }

    private static void runAll() {
      try (Broker broker = Broker.inMemory()) {
        broker.subscribe(message -> {}, "news");
        SCRIPTS_BY_ERROR.forEach(
            (error, scripts) -> scripts.forEach(script -> expectError(broker, script, error)));
        String deepest = "local t = 1 for i = 1, 200 do t = {t} end return t";
        assertThat(broker.call("EVAL", deepest, 0).asList()).hasSize(1);
        for (int i = 0; i < 400; i++) {
          broker.call("EVAL", "return #'" + i + "x".repeat(200_000) + "'", 0);
        }
        int classes = classesAfterNewScripts(broker, 0, 600);
        assertThat(classesAfterNewScripts(broker, 600, 3000)).isLessThan(classes + 100);
      }
    }

    private static void expectError(Broker broker, String script, String error) {
      assertThat(Replies.of(broker, "EVAL", script, 0)).as(script).contains(error);
      broker.call("FLUSHALL");
    }

    private static int classesAfterNewScripts(Broker broker, int from, int to) {
      for (int i = from; i < to; i++) {
        broker.call("EVAL", "return " + i, 0);
      }
      System.gc();
      return ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
    }
  }
}
