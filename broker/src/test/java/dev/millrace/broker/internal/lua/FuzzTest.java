package dev.millrace.broker.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Whatever the input, a reader gives a value or a Lua error, and never a Java exception. */
class FuzzTest {
  private final Scripts scripts = new Scripts();

  private static Arbitrary<String> soup(String separator, String... pieces) {
    return Arbitraries.of(pieces).list().ofMaxSize(12).map(list -> String.join(separator, list));
  }

  @Provide
  Arbitrary<String> source() {
    return soup(
        " ",
        "local x",
        "x",
        "x =",
        "= x",
        ",",
        "(",
        ")",
        "f(x)",
        "{",
        "}",
        "[",
        "]",
        ".",
        ":",
        "..",
        "...",
        "+",
        "-",
        "not",
        "or",
        "if x then",
        "else",
        "end",
        "do",
        "for x in x do",
        "function()",
        "return",
        "break",
        "1",
        "0x",
        "'s'",
        "'\\",
        "[==[",
        "--[[",
        "]]",
        "\n",
        "\0",
        "\377");
  }

  @Provide
  Arbitrary<String> json() {
    return soup(
        "", "{", "}", "[", "]", ",", ":", "\"", "\"a\"", "\\", "\\u", "d83d", "00", "-", "1", "e",
        ".", "0x", "nan", "null", "tru", " ", "\0", "\377");
  }

  @Provide
  Arbitrary<String> pattern() {
    return soup(
        "", "a", ".", "%", "%b", "%f", "%1", "[", "]", "^", "$", "(", ")", "*", "-", "?", "\0");
  }

  @Property(seed = "1", tries = 2000)
  void sourceCompilesAndVerifiesOrIsRefused(@ForAll("source") String source) {
    Object outcome =
        scripts.run(
            "local f, e = loadstring(..., '=s') if f then pcall(f) end return e or 'ran'",
            LuaString.of(source));
    assertThat(outcome.toString()).matches("(?s)ran|s:\\d+: .*");
  }

  @Property(seed = "2", tries = 1000)
  void jsonDecodesOrIsRefused(@ForAll("json") String text) {
    assertThat(attempt("cjson.decode", LuaString.of(text)))
        .matches("accepted|Expected .* at character \\d+|JSON parser does not .*");
  }

  @Property(seed = "3", tries = 1000)
  void messagePackDecodesOrIsRefused(@ForAll @Size(max = 24) byte[] data) {
    assertThat(attempt("cmsgpack.unpack", LuaString.wrap(data)))
        .matches("accepted|Missing bytes in input.|Bad data format in input.|table index is .*");
  }

  @Property(seed = "4", tries = 1000)
  void patternsMatchOrAreRefused(@ForAll("pattern") String pattern) {
    assertThat(attempt("string.find, 'a(a]a)'", LuaString.of(pattern)))
        .matches("accepted|.*(pattern|capture).*");
  }

  @Property(seed = "5", tries = 300)
  void anyStringAndNumberSurviveTheCodecs(@ForAll byte[] bytes, @ForAll long bits) {
    double number =
        Double.isNaN(Double.longBitsToDouble(bits)) ? (double) bits : Double.longBitsToDouble(bits);
    assertThat(
            scripts.run(
                """
        local s, n = ...
        local t = cmsgpack.unpack(cmsgpack.pack({s, {[s] = n}}))
        return t[1] == s and t[2][s] == n and cjson.decode(cjson.encode(s)) == s
          and tonumber(string.format('%.17g', n)) == n and struct.unpack('>d', struct.pack('>d', n)) == n""",
                LuaString.wrap(bytes), number))
        .isEqualTo(true);
  }

  @Property(seed = "6", tries = 300)
  void aTableActsAsAMap(
      @ForAll @Size(max = 200) List<@IntRange(min = -150, max = 150) Integer> steps) {
    LuaTable table = new LuaTable();
    Map<Object, Object> model = new HashMap<>();
    for (int step : steps) {
      int size = Math.abs(step);
      Object key = size > 100 ? LuaString.of("k" + size % 10) : (Object) (double) (size % 40);
      Object value = step < 0 ? null : (Object) (double) step;
      table.put(key, value);
      model.compute(key, (unused, old) -> value);
      assertThat(table.get(key)).isEqualTo(value);
      assertThat(table.get(table.length() + 1)).isNull();
    }
    Map<Object, Object> found = new HashMap<>();
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      assertThat(found.put(table.keyAt(cursor), table.valueAt(cursor))).isNull();
    }
    assertThat(found).isEqualTo(model);
  }

  private String attempt(String call, LuaString input) {
    return scripts
        .run("local ok, e = pcall(" + call + ", ...) return ok and 'accepted' or e", input)
        .toString();
  }
}
