package dev.millrace.broker.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds the language and libraries to answers recorded from Redis 8.8. In the files, a line of
 * source is followed by {@code --> } and what {@link Scripts#show} gives. Each {@code <LF>} is a
 * line break.
 */
class RecordedBehaviourTest {
  @TestFactory
  Stream<DynamicTest> language() throws IOException {
    return cases("language.txt");
  }

  @TestFactory
  Stream<DynamicTest> libraries() throws IOException {
    return cases("libraries.txt");
  }

  private static Stream<DynamicTest> cases(String file) throws IOException {
    Scripts scripts = new Scripts();
    try (InputStream in = RecordedBehaviourTest.class.getResourceAsStream(file)) {
      List<String> lines =
          new String(in.readAllBytes(), UTF_8)
              .lines()
              .map(line -> line.replace("<LF>", "\n"))
              .toList();
      List<DynamicTest> tests = new ArrayList<>();
      for (int i = 0; i < lines.size(); i += 2) {
        String source = lines.get(i);
        String expected = lines.get(i + 1);
        tests.add(
            DynamicTest.dynamicTest(
                source, () -> assertThat("--> " + scripts.show(source)).isEqualTo(expected)));
      }
      return tests.stream();
    }
  }
}
