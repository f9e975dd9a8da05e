package dev.millrace.server.codec;

import static dev.millrace.server.Wire.array;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.sun.management.ThreadMXBean;
import dev.millrace.broker.internal.bytes.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestParserTest {
  private static final List<Integer> WHOLE = List.of(Integer.MAX_VALUE);
  private static final List<Integer> BYTE_BY_BYTE = List.of(1);
  private static final String SILENCE = "closed with no reply";

  static Stream<Arguments> malformed() {
    String tooLong = "1".repeat(64 * 1024 + 1);
    return Stream.of(
        arguments("*\r\n", "invalid multibulk length"),
        arguments("*01\r\n", "invalid multibulk length"),
        arguments("*+1\r\n", "invalid multibulk length"),
        arguments("*-0\r\n", "invalid multibulk length"),
        arguments("*2147483648\r\n", "invalid multibulk length"),
        arguments("*4294967297\r\n", "invalid multibulk length"),
        arguments("*-99999999999999999999\r\n", "invalid multibulk length"),
        arguments("*1\r\nfoo\r\n", "expected '$', got 'f'"),
        arguments("*1\r\n$\r\n", "invalid bulk length"),
        arguments("*1\r\n$-1\r\n", "invalid bulk length"),
        arguments("*1\r\n$04\r\n", "invalid bulk length"),
        arguments("*1\r\n$536870913\r\n", "invalid bulk length"),
        arguments("ECHO \"a\r\n", "unbalanced quotes in request"),
        arguments("ECHO 'a'b\r\n", "unbalanced quotes in request"),
        arguments("ECHO a\0\r\nPING\r\n", "zero byte in inline request"),
        arguments(tooLong, "too big inline request"),
        arguments("*" + tooLong, "too big mbulk count string"),
        arguments("*1\r\n$" + tooLong, "too big bulk count string"));
  }

  @ParameterizedTest(name = "{index}: {1}")
  @MethodSource("malformed")
  void namesWhatIsMalformed(String input, String cause) {
    for (List<Integer> pieces : List.of(WHOLE, BYTE_BY_BYTE)) {
      assertThat(parse("PING\r\n" + input, pieces))
          .containsExactly(List.of("PING"), "ERR Protocol error: " + cause);
    }
  }

  @Test
  void anArgumentThatIsToPassTheLimitGetsNoArrayEarly() throws ProtocolException {
    RequestParser parser = new RequestParser(new BlockPool());
    parser.limitHeld(900_000);
    parser.append(Unpooled.wrappedBuffer(Bytes.of("*1\r\n$1000000\r\nx")));
    assertThat(parser.next()).isNull();

    parser.append(Unpooled.wrappedBuffer(new byte[300_000]));

    assertThat(parser.slackBytes()).isLessThan(100);
  }

  @Test
  void skipsEmptyRequests() {
    assertThat(parse("\r\n\n  \r\n*0\r\n*-10\r\nPING\n", WHOLE)).containsExactly(List.of("PING"));
  }

  @Test
  void unquotesInlineArguments() {
    assertThat(parse("SET a\"b c\" 'it\\'s\\n' \"\\x41\\xg\\t\" \"\"\r\n", WHOLE))
        .containsExactly(List.of("SET", "ab c", "it's\\n", "Axg\t", ""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST / HTTP/1.1\r\n",
        "GET /k HTTP/1.1\r\n",
        "OPTIONS /it's HTTP/1.1\r\n",
        "\r\nSET k HTTP/1.0\n",
        "PRI * HTTP/2.0\r\n",
        "post\r\n",
        "hOST: localhost\r\n"
      })
  void takesNothingFromAnHttpRequest(String start) {
    assertThat(parse(start + "FLUSHALL\r\n", BYTE_BY_BYTE)).containsExactly(SILENCE);
  }

  @Test
  void aLaterCommandMayLookLikeARequestLine() {
    assertThat(parse("PING\r\nSET version HTTP/1.1\r\n", WHOLE))
        .containsExactly(List.of("PING"), List.of("SET", "version", "HTTP/1.1"));
  }

  @Test
  void aDeclaredSizeAllocatesNothing() {
    String input = "*2147483647\r\n$1\r\na\r\n$536870912\r\nabc";
    assertThat(parse(input, WHOLE)).isEmpty();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    parse(input, WHOLE);
    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(64 * 1024);
  }

  @Property(tries = 300, seed = "1")
  void readsBackWhatWasEncoded(
      @ForAll("commands") List<List<String>> commands, @ForAll("pieces") List<Integer> pieces) {
    String input =
        commands.stream()
            .map(command -> array(command.toArray(String[]::new)))
            .collect(Collectors.joining());
    assertThat(parse(input, pieces)).isEqualTo(commands);
  }

  @Property(tries = 300, seed = "2")
  void readsBackWhatWasQuoted(
      @ForAll("commands") List<List<String>> commands, @ForAll("pieces") List<Integer> pieces) {
    HexFormat escapes = HexFormat.of().withPrefix("\\x");
    StringBuilder input = new StringBuilder();
    for (List<String> command : commands) {
      for (String argument : command) {
        input.append('"').append(escapes.formatHex(Bytes.of(argument))).append("\" ");
      }
      input.append("\r\n");
    }
    assertThat(parse(input.toString(), pieces)).isEqualTo(commands);
  }

  @Property(tries = 3000, seed = "3")
  void splitPointsChangeNothing(
      @ForAll("noise") String input, @ForAll("pieces") List<Integer> pieces) {
    assertThat(parse(input, pieces)).isEqualTo(parse(input, WHOLE));
  }

  @Property(tries = 30, seed = "4")
  void parsersThatShareBlocksKeepTheirLargeArgumentsApart(
      @ForAll @Size(value = 3) List<@IntRange(max = 400_000) Integer> lengths,
      @ForAll @IntRange(min = 20_000, max = 140_000) int piece)
      throws ProtocolException {
    BlockPool blocks = new BlockPool();
    Random random = new Random(piece);
    List<byte[]> values = lengths.stream().map(byte[]::new).toList();
    values.forEach(random::nextBytes);
    List<RequestParser> parsers = values.stream().map(value -> new RequestParser(blocks)).toList();
    List<ByteBuf> inputs =
        values.stream()
            .map(value -> array("ECHO", Bytes.text(value)).repeat(3))
            .map(input -> Unpooled.wrappedBuffer(Bytes.of(input)))
            .toList();
    List<List<byte[]>> echoed = values.stream().<List<byte[]>>map(v -> new ArrayList<>()).toList();
    while (inputs.stream().anyMatch(ByteBuf::isReadable)) {
      int turn = random.nextInt(inputs.size());
      ByteBuf input = inputs.get(turn);
      RequestParser parser = parsers.get(turn);
      parser.append(input.readSlice(Math.min(piece, input.readableBytes())));
      for (byte[][] command = parser.next(); command != null; command = parser.next()) {
        echoed.get(turn).add(command[1]);
      }
    }
    for (int turn = 0; turn < values.size(); turn++) {
      byte[] value = values.get(turn);
      assertThat(echoed.get(turn)).hasSize(3).allMatch(bytes -> Arrays.equals(bytes, value));
    }
  }

  @Test
  void aLargeArgumentGetsItsArrayOnlyOnceAQuarterHasCome() throws ProtocolException {
    RequestParser parser = new RequestParser(new BlockPool());
    parser.append(Unpooled.wrappedBuffer(Bytes.of("*2\r\n$4\r\nECHO\r\n$1000000\r\n")));
    List<Integer> awaited = new ArrayList<>();
    for (int piece = 0; piece < 4; piece++) {
      assertThat(parser.next()).isNull();
      parser.append(Unpooled.wrappedBuffer(new byte[100_000]));
      // Small pieces share an array, whose room is not what is looked for here.
      awaited.add(parser.slackBytes() / 10_000 * 10_000);
    }
    assertThat(awaited).containsExactly(0, 0, 700_000, 600_000);
  }

  @Provide
  Arbitrary<List<List<String>>> commands() {
    Arbitrary<String> argument = Arbitraries.strings().withCharRange('\0', 'ÿ').ofMaxLength(40);
    return argument.list().ofMinSize(1).ofMaxSize(12).list().ofMaxSize(8);
  }

  @Provide
  Arbitrary<String> noise() {
    String tokens =
        "*|$|\r|\n|\r\n|0|1|2|-|9999999999|\"|'|\\|x| |\0|ÿ|*1\r\n|*2\r\n|$0\r\n\r\n|$1\r\na\r\n"
            + "|$2\r\n|*1\r\n$1\r\nb\r\n|GET k\r\n|POST|HTTP/1.1";
    return Arbitraries.of(tokens.split("\\|", -1))
        .list()
        .ofMaxSize(25)
        .map(parts -> String.join("", parts));
  }

  @Provide
  Arbitrary<List<Integer>> pieces() {
    return Arbitraries.integers().between(1, 30).list().ofMinSize(1).ofMaxSize(10);
  }

  /** The commands, then the error if there is one. The piece lengths repeat. */
  private static List<Object> parse(String input, List<Integer> pieces) {
    byte[] bytes = Bytes.of(input);
    RequestParser parser = new RequestParser(new BlockPool());
    parser.limit(512 * 1024 * 1024, true);
    List<Object> results = new ArrayList<>();
    try {
      for (int from = 0, index = 0; from < bytes.length; index++) {
        int length = Math.min(pieces.get(index % pieces.size()), bytes.length - from);
        parser.append(Unpooled.wrappedBuffer(bytes, from, length));
        from += length;
        for (byte[][] command = parser.next(); command != null; command = parser.next()) {
          results.add(Arrays.stream(command).map(Bytes::text).toList());
        }
      }
    } catch (ProtocolException e) {
      results.add(e.reply() == null ? SILENCE : e.reply());
    }
    return results;
  }
}
