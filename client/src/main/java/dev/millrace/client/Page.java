package dev.millrace.client;

import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;

/**
 * A part of a listing. It may be short or empty before the end.
 *
 * @param nextOffset where the listing goes on, or empty at its end
 */
public record Page<T>(List<T> items, OptionalLong nextOffset) {
  /** Lists one partition after another. An offset's upper half says which. */
  static <T> Page<T> of(
      JobQueue<?> queue,
      long offset,
      int count,
      Function<String, Request> listingOfKey,
      Function<Response, T> item) {
    if (offset < 0) {
      throw new IllegalArgumentException("the offset must be at least 0, not " + offset);
    }
    List<String> keys = queue.keys();
    List<T> items = new ArrayList<>();
    int partition = (int) (offset >> Integer.SIZE);
    long from = Integer.toUnsignedLong((int) offset);
    while (partition < keys.size()) {
      Request listing = listingOfKey.apply(keys.get(partition));
      Response page =
          queue.call(listing.add("FROM").add(from).add("COUNT").add(count - items.size()));
      page.item(1).items().forEach(each -> items.add(item.apply(each)));
      from = page.item(0).number();
      partition += from == 0 ? 1 : 0;
      if (from != 0 || items.size() == count) {
        break;
      }
    }
    return new Page<>(
        List.copyOf(items),
        partition >= keys.size()
            ? OptionalLong.empty()
            : OptionalLong.of(((long) partition << Integer.SIZE) | from));
  }
}
