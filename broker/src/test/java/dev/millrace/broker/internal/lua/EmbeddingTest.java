package dev.millrace.broker.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.NativeFunction;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EmbeddingTest {
  private final Scripts scripts = new Scripts();

  private void define(String name, NativeFunction.Fixed body) {
    scripts.runtime.globals().put(name, NativeFunction.fixed(body));
  }

  @Test
  void bytesPassThroughWithoutACopy() {
    byte[] key = {0, (byte) 0xff};
    scripts.runtime.globals().put("KEYS", LuaTable.wrap(new Object[] {LuaString.wrap(key)}));
    assertThat(((LuaString) scripts.run("return KEYS[1]")).bytes()).isSameAs(key);
  }

  @Test
  void oneFunctionRunsInSeveralRuntimesThatShareNoSettings() {
    LuaFunction depth = Scripts.compile("return cjson.encode_max_depth(...)");
    assertThat(scripts.runtime.call(depth, Scripts.BUDGET_BYTES, () -> {}, 5.0)).isEqualTo(5.0);
    assertThat(new Scripts().runtime.call(depth, Scripts.BUDGET_BYTES, () -> {})).isEqualTo(1000.0);
  }

  @Test
  void aCallCanSeeOtherGlobals() {
    LuaTable globals = new LuaTable();
    globals.put("answer", 42.0);
    assertThat(
            scripts.runtime.callIn(
                globals, Scripts.compile("return answer"), Scripts.BUDGET_BYTES, () -> {}))
        .isEqualTo(42.0);
  }

  @Test
  void anErrorCarriesItsValueAndTheInnermostLine() {
    LuaError error =
        catchThrowableOfType(
            LuaError.class, () -> scripts.run("local function f()\nerror({7})\nend\nf()"));
    assertThat(((LuaTable) error.value()).get(1)).isEqualTo(7.0);
    assertThat(error.source()).isEqualTo("@user_script");
    assertThat(error.line()).isEqualTo(2);
  }

  @Test
  void aHostFunctionKnowsItsLineEvenThroughPcall() {
    define("line", (state, a, b, c) -> (double) state.currentSite().line());
    assertThat(scripts.show("\nlocal a = line()\nreturn a, pcall(line)")).isEqualTo("2 true 3");
  }

  @Test
  void aHostExceptionIsNotCaughtByTheScript() {
    define(
        "fail",
        (state, a, b, c) -> {
          throw new IllegalStateException("host");
        });
    assertThatThrownBy(() -> scripts.run("pcall(coroutine.wrap(function() pcall(fail) end))"))
        .isInstanceOf(IllegalStateException.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "while true do end",
        "repeat pcall(function() for i = 1, 1/0 do end end) until false",
        "local function f() return f() end f()",
        "for _ in function() return 1 end do end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "local function f(n) if n > 0 then f(n - 1) end while true do end end f(5000)",
        "xpcall(function() string.find(('a'):rep(200), ('a*'):rep(20) .. 'b') end, type)",
        "table.insert({}, -2^31 + 1, 1)",
        "local t = {} for i = 1, 30 do t[i] = t end while true do pcall(cjson.encode, t) end",
      })
  void theHookStopsAScriptFromTheCallingThread(String source) {
    List<Thread> hookThreads = new ArrayList<>();
    Runnable hook =
        () -> {
          hookThreads.add(Thread.currentThread());
          if (hookThreads.size() == 10) {
            throw LuaError.uncatchable(LuaString.of("killed"));
          }
        };
    LuaError error =
        catchThrowableOfType(
            LuaError.class,
            () -> scripts.runtime.call(Scripts.compile(source), Scripts.BUDGET_BYTES, hook));
    assertThat(error).hasMessage("killed");
    assertThat(error.line()).isEqualTo(1);
    assertThat(hookThreads).hasSize(10).containsOnly(Thread.currentThread());
  }

  @Test
  void noHelperThreadOutlivesTheRun() {
    List<Thread> helpers = new ArrayList<>();
    define("note", (state, a, b, c) -> helpers.add(Thread.currentThread()));
    Object coroutine =
        scripts.run(
            """
        local function deep(n) if n > 0 then deep(n - 1) else note() coroutine.yield() end end
        local c = coroutine.create(function() note() deep(5000) end)
        coroutine.resume(c)
        return c""");
    assertThat(helpers).hasSize(2).doesNotHaveDuplicates().noneMatch(Thread::isAlive);
    assertThat(scripts.run("return coroutine.status(...)", coroutine)).hasToString("dead");
  }

  @Test
  void anInterruptedCallerKeepsItsFlag() {
    Thread.currentThread().interrupt();
    assertThat(scripts.show("return coroutine.wrap(function() coroutine.yield(1) end)()"))
        .isEqualTo("1");
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void droppedScriptsUnload() {
    long before = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
    for (int i = 0; i < 300; i++) {
      assertThat(scripts.run("return " + i)).isEqualTo((double) i);
    }
    System.gc();
    assertThat(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() - before)
        .isGreaterThanOrEqualTo(299);
  }
}
