package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.client.JobState;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimesTest {
  private static final Instant TIME = Instant.parse("2031-01-31T08:00:00Z");

  @Test
  void linesAndOptionsHoldAJobUntilItsTime() {
    try (Shell shell = new Shell()) {
      String lines =
          """
          {"payload": 1, "at": "2031-01-31 09:00:00+01:00"}
          {"payload": 2, "at": "2031-01-31T09:00:00+0100"}
          """;
      shell.feed(lines.getBytes(UTF_8), "add", "q", "--file", "-", "--envelopes").ends(Exit.OK);
      shell.start("add", "q", "3", "--at", "2031-01-31 09:00:00 +0100").ends(Exit.OK);

      shell.clock.advance(Duration.ofMillis(TIME.toEpochMilli() - shell.clock.wallMillis() - 1));
      assertThat(shell.queue.counts()).containsEntry(JobState.DELAYED, 3L);
      shell.clock.advance(Duration.ofMillis(1));
      assertThat(shell.queue.counts()).containsEntry(JobState.WAITING, 3L);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2031-01-31T09:00+01:00",
        "2031-01-31 09:00:00+01",
        " 2031-01-31 9:00 +0100 ",
        "2031-01-31t08:00:00z",
        "2031-01-31T09:00:00,000000000+01:00",
        "2031-01-31 09:00:00.0000000 +01:00",
        "2031-01-31 08:00:00 UTC",
        "2031-01-31 09:00:00 GMT+01:00",
        "2031-01-31 09:00:00 +0100 CET",
        "2031-01-31T09:00+01:00[Europe/Paris]",
        "2031/01/31 02:30:00 -0530",
        "20310131T080000Z",
        "Fri, 31 Jan 2031 09:00:00 +0100",
        "Fri, 31 Jan 2031 08:00:00 GMT"
      })
  void readsTheUsualSpellings(String text) {
    assertThat(OptionValues.time(text)).isEqualTo(TIME);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2031-01-31 09:00:00",
        "2031-01-31",
        "2031-01-31 09:00 IST",
        "2031-01-31 09:00 +01:00 PM",
        "01/02/2031 09:00+01:00",
        "2031-02-30T09:00Z",
        "30 Feb 2031 09:00 GMT",
        "2031-01-31T09:00+25:00",
        "1927612800"
      })
  void refusesWhatIsAmbiguousOrNoTime(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> OptionValues.time(text))
        .withMessageContaining("is not a time with an offset, such as");
  }

  @Property(seed = "1", tries = 200)
  void readsWhatAFormatterWrites(
      @ForAll @LongRange(max = 200_000_000_000_000L) long millis,
      @ForAll @IntRange(min = -72, max = 72) int quarterHours) {
    Instant time = Instant.ofEpochMilli(millis);
    for (String pattern :
        List.of(
            "uuuu-MM-dd HH:mm:ss.SSSxxx",
            "uuuu-MM-dd'T'HH:mm:ss,nnnnnnnnnX",
            "uuuuMMdd HHmmss.SSS Z")) {
      String text =
          DateTimeFormatter.ofPattern(pattern)
              .format(time.atOffset(ZoneOffset.ofTotalSeconds(quarterHours * 900)));
      assertThat(OptionValues.time(text)).isEqualTo(time);
    }
  }

  @Property(seed = "1", tries = 500)
  void aTypingErrorIsReadOrRefused(
      @ForAll @IntRange(max = 26) int place,
      @ForAll @Chars({'0', '9', ':', '-', '+', ' ', 'Z', '.', '٣'}) char typed) {
    StringBuilder text = new StringBuilder("2031-01-31 09:00:00.5+01:00");
    text.setCharAt(place, typed);
    try {
      assertThat(OptionValues.time(text.toString())).isAfter(Instant.EPOCH);
    } catch (IllegalArgumentException e) {
      assertThat(e).hasMessageContaining("is not a time");
    }
  }
}
