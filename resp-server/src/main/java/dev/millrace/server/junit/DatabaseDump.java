package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A database as text: a line for each key, and an indented one for each element. */
final class DatabaseDump {
  private DatabaseDump() {}

  static String of(int index, Commands database) {
    String keys =
        database.call("KEYS", "*").asList().stream()
            .map(Reply::asBytes)
            .sorted(Arrays::compareUnsigned)
            .map(key -> describe(database, key))
            .collect(joining());
    return index == 0 || keys.isEmpty() ? keys : "# database " + index + "\n" + keys;
  }

  /**
   * Shows bytes without quotes if that is unambiguous. Otherwise it quotes them, and escapes what
   * is not text.
   */
  static String word(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    if (!isText(text)) {
      return Bytes.quote(bytes);
    }
    String escaped = text.replace("\\", "\\\\").replace("\"", "\\\"");
    boolean bare = escaped.equals(text) && !text.isEmpty() && !text.contains(" ");
    return bare ? text : '"' + escaped + '"';
  }

  /** Whether decoded bytes were valid UTF-8 without control characters. */
  static boolean isText(String decoded) {
    return decoded.chars().noneMatch(letter -> Character.isISOControl(letter) || letter == 0xFFFD);
  }

  private static String describe(Commands database, byte[] key) {
    String type = database.call("TYPE", key).asString();
    String expiry = expiry(database.call("PTTL", key));
    String lines = elements(database, type, key).map(line -> "  " + line + "\n").collect(joining());
    return word(key) + " (" + type + expiry + ")\n" + lines;
  }

  private static Stream<String> elements(Commands database, String type, byte[] key) {
    return switch (type) {
      case "string" -> Stream.of(word(database.call("GET", key)));
      case "list" -> each(database.call("LRANGE", key, 0, -1)).map(DatabaseDump::word);
      case "set" -> each(database.call("SMEMBERS", key)).map(DatabaseDump::word).sorted();
      case "hash" ->
          each(database.call("HKEYS", key))
              .map(name -> field(database, key, name.asBytes()))
              .sorted();
      case "zset" ->
          each(database.call("ZRANGE", key, 0, -1, "WITHSCORES")).flatMap(DatabaseDump::pairs);
      case "stream" ->
          Stream.concat(
              each(database.call("XRANGE", key, "-", "+")).map(DatabaseDump::streamEntry),
              each(database.call("XINFO", "GROUPS", key)).map(DatabaseDump::group));
      case "queue" -> QueueDump.lines(database, key);
      default -> Stream.of();
    };
  }

  private static String field(Commands database, byte[] key, byte[] name) {
    Reply millis = database.call("HPTTL", key, "FIELDS", 1, name).asList().get(0);
    return word(name) + ": " + word(database.call("HGET", key, name)) + expiry(millis);
  }

  private static String group(Reply group) {
    Map<String, Reply> facts = group.asMap();
    return Stream.of("name", "last-delivered-id", "pending")
        .map(fact -> fact + ": " + word(requireNonNull(facts.get(fact))))
        .collect(joining(", ", "group (", ")"));
  }

  private static String expiry(Reply millis) {
    return millis.asLong() < 0 ? "" : ", expires in " + duration(millis.asLong());
  }

  private static String streamEntry(Reply entry) {
    List<Reply> parts = entry.asList();
    return word(parts.get(0)) + " " + pairs(parts.get(1)).collect(joining(", "));
  }

  static Stream<String> pairs(Reply reply) {
    List<Reply> flat = reply instanceof Reply.Pairs map ? map.keysAndValues() : reply.asList();
    return IntStream.range(0, flat.size() / 2)
        .mapToObj(pair -> word(flat.get(2 * pair)) + ": " + word(flat.get(2 * pair + 1)));
  }

  private static Stream<Reply> each(Reply reply) {
    return reply.asList().stream();
  }

  static String word(Reply reply) {
    if (reply instanceof Reply.Real real) {
      return Bytes.text(Doubles.format(real.value()));
    }
    return reply instanceof Reply.Bulk bulk ? word(bulk.bytes()) : reply.toString();
  }

  /** Formats a duration, such as {@code 1h30m}. */
  static String duration(long millis) {
    return Duration.ofMillis(millis).toString().substring("PT".length()).toLowerCase(Locale.ROOT);
  }
}
