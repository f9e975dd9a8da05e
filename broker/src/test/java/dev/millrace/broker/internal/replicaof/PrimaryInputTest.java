package dev.millrace.broker.internal.replicaof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.bytes.Bytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class PrimaryInputTest {
  private static final String MARK = "m".repeat(40);

  @Property(seed = "18", tries = 200)
  void aFileIsCopiedWholeHoweverItArrives(
      @ForAll byte[] file,
      @ForAll @IntRange(min = 1, max = 90) int pieceBytes,
      @ForAll boolean marked)
      throws IOException {
    String content = Bytes.text(file);
    String sent =
        marked ? "$EOF:" + MARK + "\r\n" + content + MARK : "$" + file.length + "\r\n" + content;
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    inPieces("\n\n" + sent, pieceBytes).copyFileTo(copy);
    assertThat(copy.toByteArray()).isEqualTo(file);
  }

  @Property(seed = "18", tries = 2000)
  void anyInputEndsInAnErrorOfTheLink(@ForAll("fragments") List<String> fragments) {
    PrimaryInput in = inPieces(String.join("", fragments), 7);
    assertThatThrownBy(
            () -> {
              while (true) {
                assertThat(in.command(1000)).isNotEmpty();
              }
            })
        .isInstanceOfAny(IOException.class, CannotApply.class);
  }

  @Provide
  Arbitrary<List<String>> fragments() {
    return Arbitraries.of(
            "*1\r\n",
            "*2\r\n",
            "$1\r\n",
            "a\r\n",
            "$0\r\n",
            "\r\n",
            "\n",
            "*",
            "$",
            "-1",
            "0",
            "2147483647",
            "9223372036854775807",
            "99999999999999999999",
            "\377")
        .list()
        .ofMaxSize(12);
  }

  private static PrimaryInput inPieces(String sent, int pieceBytes) {
    return new PrimaryInput(
        new ByteArrayInputStream(Bytes.of(sent)) {
          @Override
          public synchronized int read(byte[] target, int offset, int length) {
            return super.read(target, offset, Math.min(length, pieceBytes));
          }
        });
  }
}
