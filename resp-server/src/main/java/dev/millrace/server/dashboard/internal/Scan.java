package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One request's part of a scan with a cursor. */
record Scan(List<Reply> found, String cursor) {
  /** How many entries a step looks at when a filter may drop most of them. */
  static final int FILTERED_STEP = 500;

  static final int ROWS_PER_PAGE = 50;

  /** The cursor at both ends. */
  static final String START = "0";

  /** Takes steps from the request's cursor until a page is full, or the time is up. */
  static Scan run(UserConnection caller, Request request, Function<String, Reply> step) {
    List<Reply> found = new ArrayList<>();
    String cursor = request.text("cursor", START);
    do {
      List<Reply> reply = step.apply(cursor).asList();
      cursor = reply.get(0).asString();
      found.addAll(reply.get(1).asList());
    } while (!cursor.equals(START) && found.size() < ROWS_PER_PAGE && caller.hasTimeLeft());
    return new Scan(found, cursor);
  }

  static byte[] pattern(Request request) {
    return Bytes.of(request.text("match", "*"));
  }

  /** Makes a page of the found elements, with {@code width} of them in each row. */
  Map<String, Object> inRowsOf(int width) {
    return page(
        IntStream.range(0, found.size() / width)
            .mapToObj(row -> found.subList(row * width, (row + 1) * width))
            .toList(),
        cursor);
  }

  static Map<String, Object> page(List<?> rows, String cursor) {
    return Map.of("rows", rows, "cursor", cursor);
  }
}
