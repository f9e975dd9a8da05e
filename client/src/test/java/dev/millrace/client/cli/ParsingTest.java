package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;

class ParsingTest {
  @Property(seed = "1", tries = 100)
  void thePartsOfADurationAddUp(
      @ForAll @IntRange(max = 9999) int hours, @ForAll @IntRange(max = 9999) int millis) {
    assertThat(OptionValues.duration(hours + "h" + millis + "ms"))
        .isEqualTo(Duration.ofHours(hours).plusMillis(millis));
  }

  @Property(seed = "1", tries = 500)
  void aDurationIsReadOrRefused(
      @ForAll @Chars({'9', '9', '0', 'm', 's', 'd', '-'}) @StringLength(max = 20) String text) {
    try {
      assertThat(OptionValues.duration(text)).isBetween(Duration.ZERO, Duration.ofDays(36_500));
    } catch (IllegalArgumentException e) {
      assertThat(e).hasMessageContaining("is not a duration");
    }
  }

  @Example
  void aLineMayHoldATextOfAnyLength() throws Exception {
    byte[] line = ("{\"payload\":\"" + "x".repeat(20_100_000) + "\"}").getBytes(UTF_8);
    assertThat(new JobLines(Map.of(), true).read(new ByteArrayInputStream(line)))
        .map(job -> job.payload().length)
        .containsExactly(20_100_000);
  }

  @Property(seed = "1", tries = 200)
  void escapedJsonReadsBackAsItsText(@ForAll @Size(max = 5) List<String> texts) throws Exception {
    StringBuilder file = new StringBuilder();
    texts.forEach(text -> file.append(Text.escape(new TextNode(text).toString())).append("\r\n"));
    assertThat(
            new JobLines(Map.of(), false)
                .read(new ByteArrayInputStream(file.toString().getBytes(UTF_8))))
        .map(job -> new String(job.payload(), UTF_8))
        .isEqualTo(texts);
  }
}
