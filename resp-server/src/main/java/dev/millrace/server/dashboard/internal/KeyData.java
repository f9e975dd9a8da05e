package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Browses keys, and shows a value a page at a time. */
final class KeyData {
  private static final int FIELDS_PER_ENTRY = 50;
  private static final Map<String, String> SIZE_COMMANDS =
      Map.of(
          "string", "STRLEN", "list", "LLEN", "hash", "HLEN", "set", "SCARD", "zset", "ZCARD",
          "stream", "XLEN");

  private KeyData() {}

  /** Rows of a key, its type, its milliseconds to live and its size. */
  static Object list(UserConnection caller, Request request) {
    List<Object> options = new ArrayList<>(List.of("MATCH", Scan.pattern(request)));
    boolean filtered = request.has("match") || request.has("type");
    Collections.addAll(options, "COUNT", filtered ? Scan.FILTERED_STEP : Scan.ROWS_PER_PAGE);
    if (request.has("type")) {
      Collections.addAll(options, "TYPE", request.bytes("type"));
    }
    Scan scan =
        Scan.run(
            caller,
            request,
            cursor ->
                caller.call("SCAN", Stream.concat(Stream.of(cursor), options.stream()).toArray()));
    List<byte[]> keys =
        scan.found().stream().map(Reply::asBytes).sorted(Arrays::compareUnsigned).toList();
    List<List<Object>> rows =
        new ArrayList<>(describe(caller, keys.stream().filter(KeyData::isWhole).toList()));
    // An abridged name is not the key's own, so nothing can be asked about it.
    keys.stream()
        .filter(key -> !isWhole(key) && caller.seesEveryKey())
        .forEach(key -> rows.add(List.of(key)));
    return Scan.page(rows, scan.cursor());
  }

  static Object one(UserConnection caller, Request request) {
    byte[] key = request.bytes("key");
    String type = caller.call("TYPE", key).asString();
    Map<String, Object> page =
        switch (type) {
          case "hash" -> scan(caller, request, type).inRowsOf(2);
          case "set" -> scan(caller, request, type).inRowsOf(1);
          case "list" -> list(caller, key, request.offset("cursor"));
          case "zset" -> sortedSet(caller, key, request.offset("cursor"));
          case "stream" ->
              request.has("entry")
                  ? entry(caller, request)
                  : stream(caller, key, request.text("cursor", "+"));
          default -> Scan.page(List.of(), Scan.START);
        };
    return Map.of("about", describe(caller, List.of(key)), "page", page);
  }

  /** The fields of the stream's entry that a request names, each followed by its value. */
  static List<Reply> fieldsOf(UserConnection caller, Request request) {
    byte[] id = request.bytes("entry");
    List<Reply> entries = caller.call("XRANGE", request.bytes("key"), id, id, "COUNT", 1).asList();
    return entries.isEmpty() ? List.of() : entries.get(0).asList().get(1).asList();
  }

  /** One step through a hash or a set. */
  static Reply scanStep(UserConnection caller, Request request, String type, String cursor) {
    String command = type.equals("hash") ? "HSCAN" : "SSCAN";
    return caller.call(command, request.bytes("key"), cursor, "COUNT", Scan.ROWS_PER_PAGE);
  }

  private static boolean isWhole(byte[] name) {
    return name.length <= UserConnection.LISTED_BYTES;
  }

  private static List<List<Object>> describe(UserConnection caller, List<byte[]> keys) {
    List<Pending> types = keys.stream().map(key -> caller.send("TYPE", key)).toList();
    List<Supplier<List<Object>>> rows = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      byte[] key = keys.get(i);
      Reply type = types.get(i).orNil();
      if (!type.isNil() && !type.asString().equals("none")) {
        String sizeCommand = SIZE_COMMANDS.get(type.asString());
        Pending ttl = caller.send("PTTL", key);
        Pending size = sizeCommand == null ? null : caller.send(sizeCommand, key);
        rows.add(
            () -> List.of(key, type, ttl.orNil(), size == null ? new Reply.Nil() : size.orNil()));
      }
    }
    return rows.stream().map(Supplier::get).toList();
  }

  private static Scan scan(UserConnection caller, Request request, String type) {
    return Scan.run(caller, request, cursor -> scanStep(caller, request, type, cursor));
  }

  private static Map<String, Object> list(UserConnection caller, byte[] key, long from) {
    List<Reply> elements = caller.call("LRANGE", key, from, from + Scan.ROWS_PER_PAGE).asList();
    List<List<Object>> rows =
        IntStream.range(0, elements.size())
            .mapToObj(i -> List.<Object>of(from + i, elements.get(i)))
            .toList();
    return pageOf(rows, () -> Long.toString(from + Scan.ROWS_PER_PAGE));
  }

  private static Map<String, Object> sortedSet(UserConnection caller, byte[] key, long from) {
    List<Reply> rows =
        caller.call("ZRANGE", key, from, from + Scan.ROWS_PER_PAGE, "WITHSCORES").asList();
    return pageOf(rows, () -> Long.toString(from + Scan.ROWS_PER_PAGE));
  }

  private static Map<String, Object> stream(UserConnection caller, byte[] key, String newest) {
    List<Reply> entries =
        caller.call("XREVRANGE", key, newest, "-", "COUNT", Scan.ROWS_PER_PAGE + 1).asList();
    List<List<Object>> rows =
        entries.stream()
            .map(Reply::asList)
            .map(
                entry -> {
                  List<Reply> fields = entry.get(1).asList();
                  int shown = Math.min(fields.size(), 2 * FIELDS_PER_ENTRY);
                  return List.<Object>of(entry.get(0), fields.subList(0, shown), fields.size() / 2);
                })
            .toList();
    return pageOf(rows, () -> entries.get(Scan.ROWS_PER_PAGE).asList().get(0).asString());
  }

  private static Map<String, Object> entry(UserConnection caller, Request request) {
    List<Reply> fields = fieldsOf(caller, request);
    long from = request.offset("cursor");
    List<List<Reply>> rows =
        IntStream.range(0, fields.size() / 2)
            .skip(from)
            .limit(Scan.ROWS_PER_PAGE + 1)
            .mapToObj(i -> fields.subList(2 * i, 2 * i + 2))
            .toList();
    return pageOf(rows, () -> Long.toString(from + Scan.ROWS_PER_PAGE));
  }

  /** Makes a page. The caller passes one row more than fits if another page follows. */
  private static Map<String, Object> pageOf(List<?> rows, Supplier<String> next) {
    return rows.size() > Scan.ROWS_PER_PAGE
        ? Scan.page(rows.subList(0, Scan.ROWS_PER_PAGE), next.get())
        : Scan.page(rows, Scan.START);
  }
}
