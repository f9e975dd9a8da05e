package dev.millrace.compat.differential;

import static java.util.stream.Collectors.joining;

import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes Lua expressions from templates. A hole such as {@code $n} asks for a number, and now and
 * then gets a value of another type. The variables are those of {@code prelude.lua}.
 */
final class LuaExpressions {
  private static final Pattern HOLE = Pattern.compile("\\$([a-zA-Z])");
  private static final int WRONG_TYPE_PERCENT = 2;

  private final Dice dice;

  LuaExpressions(Dice dice) {
    this.dice = dice;
  }

  /** Fills the template's holes with expressions nested at most {@code depth} deep. */
  String fill(String template, int depth) {
    return HOLE.matcher(template)
        .replaceAll(hole -> Matcher.quoteReplacement(of(hole.group(1).charAt(0), depth)));
  }

  private String of(char kind, int depth) {
    boolean leaf = depth <= 0 || dice.percent(25);
    boolean wrong = "nstb".indexOf(kind) >= 0 && dice.percent(WRONG_TYPE_PERCENT);
    String template =
        switch (wrong ? 'a' : kind) {
          case 'a' -> leaf ? anyLeaf() : any();
          case 'n' -> leaf ? numberLeaf() : number();
          case 's' -> leaf ? stringLeaf() : string();
          case 't' -> leaf ? dice.pick("t1", "t2", "{}", "{1,2,3}", "{'b','a'}") : table();
          case 'b' -> leaf ? dice.pick("true", "false") : truth();
          case 'i' -> Integer.toString(dice.below(9) - 2);
          case 'o' -> dice.pick("o1", "o2");
          case 'm' -> leaf ? "$a" : several();
          case 'p' -> "'" + dice.pick("", "", "^") + repeat(4, this::patternItem, "") + "'";
          case 'F' -> formatSpecifier();
          default -> throw new IllegalArgumentException("No such hole: " + kind);
        };
    return fill(template, depth - 1);
  }

  private String anyLeaf() {
    return dice.pick("nil", "true", "false", "v1", "v2", "$n", "$s", "$n", "$s", "$t", "$o", "f1");
  }

  private String any() {
    return dice.pick(
        "$n",
        "$s",
        "$t",
        "$b",
        "($m)",
        "($a and $a)",
        "($a or $a)",
        "($b and $a or $a)",
        "($t)[$i]",
        "($t).x",
        "rawget($t, $i)",
        "tonumber($s)",
        "tonumber($s, 16)",
        "tonumber($s, 2 + $i)",
        "($o + $a)",
        "($a - $o)",
        "($o .. $a)",
        "($a .. $o)",
        "(- $o)",
        "$o.missing",
        "$o[$a]",
        "($o % $o)",
        "table.remove($t)",
        "table.remove($t, $i)",
        "cjson.decode($s)",
        "cjson.decode(cjson.encode($a))",
        "cmsgpack.unpack(cmsgpack.pack($a))");
  }

  private String several() {
    return dice.pick(
        "f1($a, $m)",
        "f2($m)",
        "$o($a)",
        "$o:method($m)",
        "unpack($t)",
        "unpack($t, $i, $i)",
        "select($i, $a, $m)",
        "...",
        "pcall(f1, $m)",
        "pcall(error, $a)",
        "assert($a, $s)",
        "string.find($s, $p)",
        "string.find($s, $p, $i)",
        "string.find($s, $s, $i, true)",
        "string.match($s, $p)",
        "string.match($s, $p, $i)",
        "string.gsub($s, $p, $s)",
        "string.gsub($s, $p, '<%1%0%%>', $i)",
        "string.gsub($s, $p, {a = 'X', b = false, [1] = 2})",
        "string.gsub($s, $p, function(c, ...) return $a end)",
        "string.byte($s, $i, $i)",
        "math.modf($n)",
        "math.frexp($n)",
        "struct.unpack('>hB', $s)",
        "cmsgpack.unpack($s)",
        "struct.unpack('<d', struct.pack('<d', $n))",
        "(function(...) return $m end)($a, $m)",
        "xpcall(function(...) return $m end, function(e) return {e} end)",
        "coroutine.wrap(function(...) coroutine.yield($a, ...) end)($m)",
        "loadstring('return ' .. $s)");
  }

  private String numberLeaf() {
    return dice.percent(30)
        ? Double.toString((dice.random().nextDouble() - 0.3) * Math.pow(10, dice.below(24) - 8))
        : dice.pick(
            "n1",
            "n2",
            "n1",
            "n2",
            "0",
            "1",
            "2",
            "3",
            "-1",
            "0.5",
            "255",
            "0xff",
            "1e15",
            "1e100",
            "2^31",
            "2^53",
            "-2^63",
            "1798761600000",
            "0.1",
            "1e-5",
            "math.pi",
            "math.huge",
            "'10'");
  }

  private String number() {
    return dice.pick(
        "($n + $n)",
        "($n - $n)",
        "($n * $n)",
        "($n / $n)",
        "($n % $n)",
        "($n + $n * $n)",
        "($i ^ 2)",
        "(- $n)",
        "#($s)",
        "#($t)",
        "math.floor($n)",
        "math.ceil($n)",
        "math.abs($n)",
        "math.sqrt(math.abs($n))",
        "math.max($n, $n)",
        "math.min($n, $n, $n)",
        "math.fmod($n, $n)",
        "math.ldexp($n, $i)",
        "select('#', $m)",
        "table.maxn($t)",
        "string.len($s)",
        "bit.band($n, $n)",
        "bit.bor($n, $n)",
        "bit.bxor($n, $n)",
        "bit.bnot($n)",
        "bit.tobit($n)",
        "bit.lshift($n, $i)",
        "bit.rshift($n, $i)",
        "bit.arshift($n, $i)",
        "bit.rol($n, $i)",
        "bit.bswap($n)");
  }

  private String stringLeaf() {
    return dice.pick(
        "s1",
        "s2",
        "s1",
        "s2",
        "''",
        "'a'",
        "'abc abc'",
        "'Hello, World'",
        "'a(b(c)d)e'",
        "'12'",
        "' 0x1F '",
        "'1e3'",
        "'-.5'",
        "'k=v; x=y'",
        "'a\\0b'",
        "'\\200\\255'",
        "'\"q\"\\n\\\\/'",
        " [[long\nline]]",
        "'[1,2,{\"a\":null}]'",
        "'\"\\\\u00e9\"'",
        "'%d%'",
        "'1+'",
        "ARGV[1]");
  }

  private String string() {
    return dice.pick(
        "($s .. $s)",
        "($s .. $n)",
        "($n .. $s .. $n)",
        "tostring($n + 0)",
        "type($a)",
        "($s):upper()",
        "($s):lower()",
        "($s):reverse()",
        "($s):sub($i)",
        "($s):sub($i, $i)",
        "($s):sub(1, 9):rep($i)",
        "string.char(65 + $i, 200)",
        "table.concat($t, $s)",
        "table.concat($t, ',', $i, $i)",
        "string.format('%$Fd', $n % 1e15)",
        "string.format('%$Fx %o', $i + 300, 8)",
        "string.format('%$Ff', $n)",
        "string.format('%$Fe', $n)",
        "string.format('%$Fg', $n)",
        "string.format('%.17g', $n)",
        "string.format('%5.2s|%-6s', $s, $n)",
        "string.format('%q', $s)",
        "bit.tohex($n, $i)",
        "cjson.encode($s)",
        "cjson.encode({$n, $s, $b, {}})",
        "cjson.encode({key = $n})",
        "cmsgpack.pack($n, $s, $b)",
        "cmsgpack.pack({$n, {key = $s}})",
        "struct.pack('>hs', $i, $s)",
        "redis.sha1hex($s)");
  }

  private String table() {
    return dice.pick(
        "{$a, $a}",
        "{$n, $n, $n}",
        "{$s, $s, $s}",
        "{$m}",
        "{$a, $m}",
        "{$m, $a}",
        "{x = $a, $a}",
        "{[$i] = $a, [$s] = $a}",
        "sorted({$n, $n, $n, $n})",
        "sorted({$s, $s})",
        "setmetatable({}, {__index = $t})");
  }

  private String truth() {
    return dice.pick(
        "($n < $n)",
        "($n >= $n)",
        "($s <= $s)",
        "($s > $s)",
        "($a == $a)",
        "($a ~= $a)",
        "(not $a)",
        "($b and $b)",
        "($b or not $b)",
        "($o < $o)",
        "($o <= $o)",
        "($o == $o)",
        "rawequal($a, $a)");
  }

  private String patternItem() {
    return dice.percent(20)
        ? dice.pick("()", "(%a+)", "(.-)", "%b()", "%f[%w]", "(.)%1", "$", "(", "[", "%")
            .replace("$", "\\36")
        : dice.pick(".", "a", "b", "%a", "%d", "%s", "%W", "%p", "%z", "[a-c]", "[^%s,]", "%.")
            + dice.pick("", "", "*", "+", "-", "?");
  }

  private String formatSpecifier() {
    return dice.pick("", "", "-", "+", " ", "#", "0")
        + dice.pick("", "", "1", "12")
        + dice.pick("", "", ".0", ".3", ".15");
  }

  String repeat(int most, Supplier<String> part, String separator) {
    return Stream.generate(part).limit(1 + dice.below(most)).collect(joining(separator));
  }
}
