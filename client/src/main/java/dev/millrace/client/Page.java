package dev.millrace.client;

import dev.millrace.client.transport.Response;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;

/**
 * A part of a listing. It may be short or empty before the end.
 *
 * @param nextOffset where the listing goes on, or empty at its end
 */
public record Page<T>(List<T> items, OptionalLong nextOffset) {
  static <T> Page<T> of(Response response, Function<Response, T> item) {
    long next = response.item(0).number();
    return new Page<>(
        response.item(1).items().stream().map(item).toList(),
        next == 0 ? OptionalLong.empty() : OptionalLong.of(next));
  }
}
