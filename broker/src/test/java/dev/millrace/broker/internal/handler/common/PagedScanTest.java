package dev.millrace.broker.internal.handler.common;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** BullMQ expects pages from a small hash or set of long job keys, which Redis keeps in a table. */
class PagedScanTest {
  private static final String LONG_NAME = "job".repeat(30);

  @ParameterizedTest
  @CsvSource({"HSET, HSCAN", "SADD, SSCAN"})
  void aFewLongNamesComeInPagesAndEachOnceThoughTheValueGrows(String add, String scan) {
    try (TestBroker broker = new TestBroker()) {
      List<String> names = new ArrayList<>();
      for (int i = 0; i < 72; i++) {
        names.add(LONG_NAME + i);
        broker.call(add, "k", LONG_NAME + i, "value");
      }
      List<Reply> first = broker.call(scan, "k", 0, "COUNT", 50, "MATCH", "job*").asList();
      assertThat(first.get(0).asString()).isNotEqualTo("0");
      for (int i = 0; i < 600; i++) {
        broker.call(add, "k", i, "value");
      }
      List<Reply> rest =
          broker.call(scan, "k", first.get(0).asString(), "COUNT", 9999, "MATCH", "job*").asList();

      List<Reply> found = new ArrayList<>(first.get(1).asList());
      found.addAll(rest.get(1).asList());
      assertThat(found.stream().map(Reply::asString).filter(text -> !text.equals("value")))
          .containsExactlyInAnyOrderElementsOf(names);
    }
  }
}
