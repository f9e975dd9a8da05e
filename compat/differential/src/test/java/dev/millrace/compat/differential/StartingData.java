package dev.millrace.compat.differential;

import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The keys that every sequence starts with: some of each type, small and large. */
final class StartingData {
  /** Keys that start out missing. */
  static final List<String> ABSENT = List.of("new", "new", "new2", "", "k\r\n\u00ff|{x}");

  /** The keys that suit each group of commands. */
  static final Map<String, List<String>> BY_GROUP =
      Map.of(
          "string", List.of("text", "number", "number", "float"),
          "bitmap", List.of("text", "number"),
          "list", List.of("list", "list", "list1", "biglist"),
          "hash", List.of("hash", "hash", "hash1", "bighash"),
          "set", List.of("set", "set", "intset", "set1", "bigset"),
          "sorted-set", List.of("zset", "zset", "lex", "zset1", "bigzset"),
          "hyperloglog", List.of("hll"),
          "geo", List.of("geo"),
          "stream", List.of("stream"));

  static final List<String> ALL =
      BY_GROUP.values().stream().flatMap(List::stream).distinct().sorted().toList();

  /** Above the sizes at which either server changes its representation. */
  private static final int LARGE = 600;

  private StartingData() {}

  static List<Command> commands() {
    Stream<Command> small =
        """
        SELECT 1
        SET text other
        RPUSH new a b
        SELECT 0
        MSET text hello number 10 float 1.5
        RPUSH list a b c a 1 b a
        RPUSH list1 a
        HSET hash a 1 b 2.5 c text
        HSET hash1 a 1
        SADD set a b c 1
        SADD intset 1 2 10 -1
        SADD set1 a
        ZADD zset 1 a 2 b 2 c 3.5 d -1 1
        ZADD lex 0 a 0 b 0 c 0 d 0 ab
        ZADD zset1 1 a
        PFADD hll a b c
        GEOADD geo 1 2 a 1.5 2.5 b 3 3 c
        XADD stream 1-1 a 1
        XADD stream 2-0 b 2
        XADD stream 3-5 c 3
        XGROUP CREATE stream a 0
        XGROUP CREATE stream b 1-1
        XREADGROUP GROUP a a COUNT 2 STREAMS stream >
        XREADGROUP GROUP b b COUNT 1 STREAMS stream >
        EXPIREAT float 4102444800
        EXPIREAT list 4102444800
        EXPIREAT hash1 4102444800
        EXPIREAT intset 4102444800
        EXPIREAT zset1 4102444800
        """
            .lines()
            .map(Command::parse);
    Stream<Command> large =
        Stream.of(
            large("RPUSH biglist", i -> i % 7 == 0 ? "a" : "m" + i),
            large("HSET bighash a 1", i -> "m" + i + " " + i),
            large("SADD bigset a b 1", i -> "m" + i),
            large("ZADD bigzset 1 a 2 b", i -> (i / 2 - 100) + " m" + i));
    return Stream.concat(small, large).toList();
  }

  private static Command large(String start, IntFunction<String> element) {
    List<String> elements = IntStream.range(0, LARGE).mapToObj(element).toList();
    return Command.parse(start + " " + String.join(" ", elements));
  }
}
