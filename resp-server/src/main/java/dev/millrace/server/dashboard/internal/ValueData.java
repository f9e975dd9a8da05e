package dev.millrace.server.dashboard.internal;

import static dev.millrace.server.dashboard.internal.UserConnection.DETAILED_BYTES;
import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Shows a string, or one element of a larger value, a piece at a time. */
final class ValueData {
  /** An element can only be read from its start, so reading further would copy too much. */
  private static final int DEEPEST_BYTES = 4 << 20;

  private static final int LONGEST_CHARACTER_BYTES = 4;

  private ValueData() {}

  /**
   * The piece that begins at the byte {@code from}. The element is named by a hash's {@code field},
   * or by its index {@code at}: in a list or sorted set, among the fields and values of a stream's
   * {@code entry}, or among what a scan finds from {@code cursor} on.
   */
  static Object piece(UserConnection caller, Request request) {
    String type = caller.call("TYPE", request.bytes("key")).asString();
    boolean isScanned = type.equals("set") || (type.equals("hash") && request.has("at"));
    // A scan copies many elements at once.
    long lastFrom = isScanned ? 0 : DEEPEST_BYTES - DETAILED_BYTES;
    if (request.offset("from") > lastFrom) {
      throw new HttpError(BAD_REQUEST, "The dashboard does not read this far into a value.");
    }
    int from = (int) request.offset("from");
    int maxBytes = from + DETAILED_BYTES + LONGEST_CHARACTER_BYTES;
    caller.showDetail(maxBytes);
    Reply element = isScanned ? scanned(caller, request, type) : element(caller, request, type);
    if (element.isNil()) {
      throw new HttpError(BAD_REQUEST, "The key has no such element, or no longer.");
    }
    byte[] bytes = element.asBytes();
    int start = Math.min(from, bytes.length);
    int end =
        bytes.length > start + DETAILED_BYTES
            ? Bytes.characterStart(bytes, start, start + DETAILED_BYTES)
            : bytes.length;
    long length = bytes.length > maxBytes ? Bytes.lengthBeforeAbridging(bytes) : bytes.length;
    return Map.of(
        "text", Arrays.copyOfRange(bytes, start, end),
        "from", start,
        "to", end,
        "length", length,
        "canGoOn", end < length && end <= lastFrom);
  }

  private static Reply element(UserConnection caller, Request request, String type) {
    byte[] key = request.bytes("key");
    long at = request.offset("at");
    return switch (type) {
      case "string" -> caller.call("GET", key);
      case "hash" -> caller.call("HGET", key, request.bytes("field"));
      case "list" -> caller.call("LINDEX", key, at);
      case "zset" -> nth(caller.call("ZRANGE", key, at, at).asList(), 0);
      case "stream" -> nth(KeyData.fieldsOf(caller, request), at);
      default -> new Reply.Nil();
    };
  }

  /** Takes the steps that the page's own scan took, one at a time. */
  private static Reply scanned(UserConnection caller, Request request, String type) {
    long at = request.offset("at");
    String cursor = request.text("cursor", Scan.START);
    for (int passed = 0; ; ) {
      List<Reply> step = KeyData.scanStep(caller, request, type, cursor).asList();
      List<Reply> found = step.get(1).asList();
      cursor = step.get(0).asString();
      int reached = passed + found.size();
      if (at < reached || reached >= Scan.ROWS_PER_PAGE || cursor.equals(Scan.START)) {
        return nth(found, at - passed);
      }
      passed = reached;
    }
  }

  private static Reply nth(List<Reply> elements, long index) {
    return index < elements.size() ? elements.get((int) index) : new Reply.Nil();
  }
}
