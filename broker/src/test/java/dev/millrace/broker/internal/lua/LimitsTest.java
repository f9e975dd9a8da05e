package dev.millrace.broker.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest {
  private static final int SMALL_STACK_BYTES = 256 << 10;

  private final Scripts scripts = new Scripts();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      local function f() return 1 + f() end f()                                   | stack overflow
      local function f() pcall(type, 1) f() end coroutine.wrap(f)()               | stack overflow
      local function f() string.gsub('a', 'a', f) end f()                         | C stack overflow
      local function f() table.sort({1, 2}, f) end f()                            | C stack overflow
      return tostring(setmetatable({}, {__tostring = tostring}))                  | C stack overflow
      assert(loadstring('x = ' .. ('{'):rep(1e5)))                                | too many syntax levels
      assert(loadstring('x = a' .. ('+a'):rep(1e5)))                              | too many syntax levels
      cjson.decode(('['):rep(1e6))                                                | too many nested
      local j = cjson.new() j.decode_max_depth(1e9) j.decode(('['):rep(1e6))      | too many nested
      local j, t = cjson.new(), {} t[1] = t j.encode_max_depth(1e9) j.encode(t)   | excessive nesting
      cmsgpack.unpack(string.char(0x91):rep(1e6))                                 | stack overflow
      string.find('a', ('b?'):rep(3e5))                                           | pattern too complex
      while true do coroutine.wrap(function() coroutine.yield() end)() end        | too many coroutines
      """)
  void depthEndsAsAScriptErrorOnASmallStack(String source, String message) throws Exception {
    FutureTask<String> task = new FutureTask<>(() -> scripts.show(source));
    new Thread(null, task, "small", SMALL_STACK_BYTES).start();
    assertThat(task.get()).contains(message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "return ('x'):rep(2^30)",
        "local s = 'x' while true do s = s .. s end",
        "local t = {} while true do t[#t + 1] = 1 end",
        "local t, s = {}, ('x'):rep(1e5) while true do t[#t + 1] = s .. #t end",
        "local t while true do t = {t} end",
        "local f while true do local g = f f = function() return g end end",
        "local t = {} while true do t[#t + 1] = assert(loadstring('return function() end'))() end",
        "local s = ('x'):rep(1e5) return s:gsub('.', s)",
        "local t = {} for i = 1, 30 do t[i] = t end return cmsgpack.pack(t)",
      })
  void runawayMemoryEndsAsAScriptError(String source) {
    assertThatThrownBy(() -> scripts.runtime.call(Scripts.compile(source), 4 << 20, () -> {}))
        .hasMessageEndingWith("not enough memory");
  }

  @Test
  void garbageDoesNotCountAgainstTheBudget() {
    assertThat(
            scripts.show(
                "local s, n = ('x'):rep(1e5), 0 for i = 1, 5000 do n = n + #(s .. 'y') end return n"))
        .isEqualTo("500005000");
  }

  @Test
  void aScriptCanGoOnAfterRunningOutOfMemory() {
    assertThat(scripts.show("local ok, e = pcall(string.rep, 'x', 1e8) return e, #('x'):rep(1e6)"))
        .isEqualTo("not enough memory 1000000");
  }
}
