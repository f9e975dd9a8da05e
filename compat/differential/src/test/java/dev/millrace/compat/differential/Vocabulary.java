package dev.millrace.compat.differential;

import java.util.List;

/**
 * Values for arguments. The pools are small, so that commands meet each other's data, and each has
 * a tail of edge cases. An argument's type and name choose the pool.
 */
final class Vocabulary {
  static final String DIGEST_OF_HELLO = "9555e8555c62dcfd";

  private static final int EDGE_PERCENT = 12;
  private static final String LONG_TEXT = "long".repeat(40);

  private final Dice dice;

  Vocabulary(Dice dice) {
    this.dice = dice;
  }

  /**
   * @param keywords those in the command being built, on which a value's meaning may depend
   */
  String valueFor(Argument argument, CommandDescription command, List<String> keywords) {
    String name = argument.name();
    if (argument.type().equals("key")) {
      return key(command.group());
    }
    if (command.group().equals("sorted-set") && name.matches("min|max|start|stop")) {
      return rangeEnd(command.name(), keywords);
    }
    if (command.group().equals("stream") && name.matches("(.*-)?id|start|end|threshold")) {
      return streamId();
    }
    if (name.endsWith("digest") && !dice.percent(EDGE_PERCENT)) {
      return dice.pick(DIGEST_OF_HELLO, "D0698444ED39C832", "not a hex digest");
    }
    if (name.matches(".*channel.*")) {
      return dice.pick("news", "news", "news.uk", "a", "");
    }
    if (name.matches("(.*-)?db|database") || command.name().matches("select|swapdb")) {
      return dice.percent(EDGE_PERCENT) ? integer() : dice.pick("0", "0", "1");
    }
    if (name.matches(".*(score|weight|bound)") || command.name().equals("zincrby")) {
      return name.equals("member") ? text() : decimal();
    }
    return switch (name) {
      case "cursor" -> dice.percent(EDGE_PERCENT) ? garbage() : "0";
      case "timeout" -> dice.percent(EDGE_PERCENT) ? decimal() : dice.pick("0", "0.001", "5");
      case "type" -> dice.pick("string", "list", "hash", "SET", "zset", "stream", "nothing");
      case "group", "consumer" -> dice.pick("a", "a", "a", "b");
      case "encoding" -> dice.pick("u8", "i8", "u1", "i5", "u63", "i64", "u64");
      case "script" -> script();
      default -> valueOfType(argument.type());
    };
  }

  private String valueOfType(String type) {
    return switch (type) {
      case "integer" -> integer();
      case "double" -> decimal();
      case "unix-time" -> unixTime();
      case "pattern" -> glob();
      default -> text();
    };
  }

  String key(String group) {
    if (dice.percent(22)) {
      return dice.pick(StartingData.ABSENT);
    }
    List<String> suitable = StartingData.BY_GROUP.getOrDefault(group, StartingData.ALL);
    return dice.pick(dice.percent(EDGE_PERCENT) ? StartingData.ALL : suitable);
  }

  /** A value of any kind. */
  String garbage() {
    return switch (dice.below(5)) {
      case 0 -> edgeInteger();
      case 1 -> edgeDecimal();
      case 2 -> key("");
      case 3 -> integer();
      default -> text();
    };
  }

  private String text() {
    return dice.percent(EDGE_PERCENT)
        ? dice.pick("", "A", "ab", "m7", "m300", "007", "-0", "1.5", "x\r\n\u00fe", LONG_TEXT)
        : dice.pick("a", "a", "b", "b", "c", "d", "1", "2", "10", "hello");
  }

  private String integer() {
    return dice.percent(EDGE_PERCENT)
        ? edgeInteger()
        : dice.pick("0", "0", "1", "1", "1", "2", "2", "3", "5", "10", "200", "-1", "-1", "-2");
  }

  private String edgeInteger() {
    return dice.pick(
        "-7",
        "-300",
        "599",
        "1000",
        "2147483647",
        "2147483648",
        "-2147483649",
        "4294967296",
        "9223372036854775807",
        "9223372036854775806",
        "9223372036854775808",
        "-9223372036854775807",
        "-9223372036854775808",
        "+1",
        "01",
        "-0",
        " 1",
        "1.0",
        "",
        "x");
  }

  private String decimal() {
    return dice.percent(2 * EDGE_PERCENT)
        ? edgeDecimal()
        : dice.pick("0", "1", "1", "2", "2", "3", "3.5", "-1", "0.1", "-2.25", "100");
  }

  private String edgeDecimal() {
    return dice.pick(
        "inf",
        "+inf",
        "-inf",
        "Infinity",
        "nan",
        "-0",
        "-0.0",
        ".5",
        "5.",
        "1e3",
        "1E-5",
        "1e17",
        "1e-17",
        "1e21",
        "1e308",
        "-1e308",
        "1e309",
        "4.9e-324",
        "1e-400",
        "0x10",
        "1e",
        "9007199254740993",
        "3.0000000000000004",
        "1 ",
        " 1",
        "1d",
        "");
  }

  private String rangeEnd(String command, List<String> keywords) {
    if (command.contains("lex") || keywords.contains("BYLEX")) {
      return dice.percent(EDGE_PERCENT)
          ? dice.pick("[", "(", "a", "", "+a", "-a", "[\u00ff")
          : dice.pick("-", "-", "+", "+", "[a", "(a", "[b", "(c", "[d", "[m3");
    }
    if (command.matches(".*score|zcount") || keywords.contains("BYSCORE")) {
      return dice.percent(30) ? dice.pick("-inf", "+inf") : dice.pick("", "", "(") + decimal();
    }
    return integer();
  }

  private String streamId() {
    return dice.percent(EDGE_PERCENT)
        ? dice.pick("0-0", "(1-1", "1-", "x", "18446744073709551615-18446744073709551615")
        : dice.pick("0", "1", "1-1", "2-0", "3-5", "4-*", "5-1", "9", "-", "+", "$", ">");
  }

  /** Long past or far ahead, whether read as seconds or as milliseconds. */
  private String unixTime() {
    return dice.percent(EDGE_PERCENT)
        ? edgeInteger()
        : dice.pick(
            "1", "4102444800", "4102444801", "4102444800000", "4102444800499", "4102444800500");
  }

  private String glob() {
    return dice.percent(3 * EDGE_PERCENT)
        ? dice.pick(
            "", "[", "[^", "[a", "[]", "\\", "a\\", "[c-a]", "[a-]", "[\\a]", "**?", "[^a]*")
        : dice.pick("*", "*", "?", "a", "a*", "n*", "news.*", "*s*t*", "m1?", "[a-c]", "*[0-9]");
  }

  private String script() {
    return dice.pick(
        "return {KEYS[1], ARGV[1], 1.5, true, false}",
        "return redis.call('GET', KEYS[1])",
        "return redis.pcall('RPUSH', KEYS[1], ARGV[1])",
        "return redis.call('ZRANGE', KEYS[1], 0, 3, 'WITHSCORES')");
  }
}
