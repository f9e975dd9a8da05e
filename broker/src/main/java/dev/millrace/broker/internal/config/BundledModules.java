package dev.millrace.broker.internal.config;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The modules that come with Redis 8. Its images and charts load them whether they are used or not,
 * so naming one does not stop a start. Any other module was chosen on purpose, and does.
 */
final class BundledModules {
  static final Syntax<List<String>> LIST = new Syntax<>(BundledModules::add, all -> "", true);

  private static final List<String> FILES =
      List.of("redisbloom.so", "redisearch.so", "redistimeseries.so", "rejson.so");

  private BundledModules() {}

  private static List<String> add(String text, @Nullable List<String> earlier) {
    if (earlier == null || text.isEmpty()) {
      return List.of();
    }
    List<String> words = ConfigText.words(text);
    String path = words == null || words.isEmpty() ? "" : words.get(0);
    String file = path.substring(path.lastIndexOf('/') + 1);
    Syntax.require(FILES.contains(file), "Millrace does not support modules");
    return Stream.concat(earlier.stream(), Stream.of(file)).toList();
  }
}
