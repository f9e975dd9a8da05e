package dev.millrace.broker.internal.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class AbridgeTest {
  @Property(seed = "1", tries = 300)
  void itKeepsAllWholeCharactersThatFit(
      @ForAll("characters") List<String> characters, @ForAll @IntRange(max = 19) int maxLength) {
    StringBuilder kept = new StringBuilder();
    for (String character : characters) {
      if ((kept + character).getBytes(UTF_8).length > maxLength) {
        break;
      }
      kept.append(character);
    }
    byte[] bytes = ("<" + String.join("", characters)).getBytes(UTF_8);
    int length = bytes.length - 1;

    byte[] abridged = Bytes.abridge(bytes, 1, length, maxLength);

    assertThat(new String(abridged, UTF_8)).isEqualTo(kept + "… (" + length + " bytes)");
    assertThat(Bytes.lengthBeforeAbridging(abridged)).isEqualTo(length);
  }

  @Test
  void bytesThatAreNoCharacterAreCutAtTheLimit() {
    byte[] stray = {'a', (byte) 0x80, (byte) 0x80, (byte) 0x80, (byte) 0x80, (byte) 0x80};
    for (int index = 0; index < stray.length; index++) {
      assertThat(Bytes.characterStart(stray, 0, index)).isEqualTo(index);
    }
  }

  @Provide
  Arbitrary<List<String>> characters() {
    return Arbitraries.of("a", "é", "€", "😀").list().ofSize(20);
  }
}
