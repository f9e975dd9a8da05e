package dev.millrace.compat.differential;

/** Makes Lua programs that always end, and that report what they compute through {@code emit}. */
final class LuaPrograms {
  private static final String BLOCK = "@block";

  private final Dice dice;
  private final LuaExpressions expressions;

  LuaPrograms(Dice dice) {
    this.dice = dice;
    this.expressions = new LuaExpressions(dice);
  }

  String expression() {
    return guarded(expressions.fill("emit($m)", 4));
  }

  String program() {
    return expressions.repeat(5, () -> guarded(block(3)), "\n");
  }

  /** An error is a result like any other, and the program goes on after it. */
  private static String guarded(String block) {
    return "emit(pcall(function(...)\n" + block + "\nend, 7, 'x'))";
  }

  private String block(int depth) {
    return expressions.repeat(3, () -> statement(depth), ";\n");
  }

  private String statement(int depth) {
    String template = depth == 0 || dice.percent(50) ? simple() : compound();
    StringBuilder text = new StringBuilder(expressions.fill(template, 2));
    for (int at = text.lastIndexOf(BLOCK); at >= 0; at = text.lastIndexOf(BLOCK)) {
      text.replace(at, at + BLOCK.length(), "\n" + block(depth - 1) + "\n");
    }
    return text.toString();
  }

  private String simple() {
    return dice.pick(
        "emit($a, $m)",
        "emit(n1, n2, s1, v1)",
        "n1 = $n",
        "n2 = n2 + 1",
        "local n1 = $n",
        "local n2 = $i",
        "s1 = ($s):sub(1, 40)",
        "local s2 = $s",
        "v1, v2 = $m",
        "n1, n2 = n2, n1",
        "local v1, v2 = $a, $m",
        "t1[$i] = $a",
        "t1.x = $a",
        "t2[#t2 + 1] = $n",
        "local t1 = $t",
        "t1[n1], n1 = $a, $i",
        "table.insert(t2, $s)",
        "table.insert(t1, $i, $a)",
        "$o.x = $a",
        "rawset(t1, $a, $a)",
        "if $b then error($s, $i % 3) end",
        "if $b then return $m end",
        "for k, v in ipairs($t) do emit(k, v) end",
        "for a, b in string.gmatch($s, $p) do emit(a, b) end",
        "do local n = 0 for _ in pairs($t) do n = n + 1 end emit(n) end");
  }

  private String compound() {
    return dice.pick(
        "do @block end",
        "if $a then @block end",
        "if $b then @block elseif $b then @block else @block end",
        "for n1 = $i, $i do @block end",
        "for n2 = 2, 0, -0.75 do @block if $b then break end end",
        "do local left = 3 while left > 0 and $b do left = left - 1 @block end end",
        "do local turn = 0 repeat turn = turn + 1 local over = turn > 1 @block until over end",
        "for _, v1 in ipairs({$a, $a}) do @block end",
        "do local function g(n1, v2, ...) @block return $m end emit(g($n, $m)) end",
        "do local function g(n1, ...) if n1 > 2 then return ... end @block"
            + " return g(#{...} + 2, $a, 1) end emit(g(0)) end",
        "do local fs = {} for n1 = 1, 2 do local n2 = $n fs[n1] = function(...) @block"
            + " return n1, n2 end end emit(fs[2](), fs[1](), fs[2]()) end",
        "do local co = coroutine.create(function(...) @block v1 = coroutine.yield($m) @block end)"
            + " for _ = 1, 3 do emit(coroutine.resume(co, $a)) emit(coroutine.status(co)) end end",
        "emit(pcall(function(...) @block end, $m))");
  }
}
