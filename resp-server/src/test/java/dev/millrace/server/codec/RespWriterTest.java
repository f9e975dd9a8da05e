package dev.millrace.server.codec;

import static dev.millrace.server.Wire.array;
import static dev.millrace.server.Wire.bulk;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.pubsub.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class RespWriterTest {
  @Test
  void writesEachTypeInBothProtocols() {
    check(RespWriter::ok, "+OK", "+OK");
    check(w -> w.integer(Long.MIN_VALUE), ":-9223372036854775808", ":-9223372036854775808");
    check(w -> w.bulk("a\r\nÿ"), "$4\r\na\r\nÿ", "$4\r\na\r\nÿ");
    check(RespWriter::nullBulk, "$-1", "_");
    check(RespWriter::nullArray, "*-1", "_");
    check(w -> w.doubleValue(1.5), "$3\r\n1.5", ",1.5");
    check(w -> w.doubleValue(Double.NEGATIVE_INFINITY), "$4\r\n-inf", ",-inf");
    check(w -> w.bool(true), ":1", "#t");
    check(w -> w.bool(false), ":0", "#f");
    check(w -> w.bigNumber(Bytes.of("123")), "$3\r\n123", "(123");
    check(w -> w.verbatim("txt", Bytes.of("hi")), "$2\r\nhi", "=6\r\ntxt:hi");
    check(w -> w.array(10), "*10", "*10");
    check(w -> w.map(2), "*4", "%2");
    check(w -> w.set(2), "*2", "~2");
    check(w -> w.push(3), "*3", ">3");
  }

  @Test
  void keepsEveryDigitOfANumbersText() {
    String digits = "1.00000000000000001";
    check(w -> w.doubleText(Bytes.of(digits)), "$19\r\n" + digits, "," + digits);
  }

  @Test
  void textCannotBreakALine() {
    check(w -> w.simple("a\r\n+b"), "+a  +b", "+a  +b");
    check(w -> w.error("ERR a\n:1\r"), "-ERR a :1 ", "-ERR a :1 ");
    check(w -> w.bigNumber(Bytes.of("1\r\n2")), "$4\r\n1\r\n2", "(1  2");
  }

  @Property(tries = 30, seed = "2")
  void everySubscriberGetsItsOwnMessagesAmongItsReplies(@ForAll long seed) {
    Random random = new Random(seed);
    MessageEncoder encoder = new MessageEncoder();
    int interruptionGap = random.nextInt(3, 400);
    List<Listener> listeners = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      listeners.add(new Listener(random.nextBoolean()));
    }
    for (int i = 0; i < 500; i++) {
      String payload = i + "x".repeat(random.nextInt(random.nextInt(50) == 0 ? 5000 : 100));
      Message message = new Message(Scope.PATTERN, Bytes.of("*"), Bytes.of("c"), Bytes.of(payload));
      String body = array("pmessage", "*", "c", payload).substring(1);
      for (Listener listener : listeners) {
        switch (random.nextInt(interruptionGap)) {
          case 0 -> listener.taken.takeOver(listener.writer.take());
          case 1 -> {
            listener.writer.ok();
            listener.expected.append("+OK\r\n");
          }
          default -> {
            encoder.write(message, listener.writer);
            listener.expected.append(listener.writer.isResp3() ? '>' : '*').append(body);
          }
        }
      }
    }
    listeners.forEach(Listener::verify);
  }

  @Property(tries = 200, seed = "1")
  void whatWasTakenNeverChanges(
      @ForAll @Size(max = 30) List<@IntRange(max = 5000) Integer> lengths) {
    Listener listener = new Listener(false);
    byte[] reused = new byte[5001];
    for (int length : lengths) {
      Arrays.fill(reused, (byte) length);
      listener.writer.bulk(reused, 1, length);
      listener.expected.append(bulk(Character.toString(length & 0xff).repeat(length)));
      if (length % 3 == 0) {
        listener.taken.takeOver(listener.writer.take());
      }
    }
    listener.verify();
  }

  private static void check(Consumer<RespWriter> reply, String resp2, String resp3) {
    assertThat(written(false, reply)).isEqualTo(resp2 + "\r\n");
    assertThat(written(true, reply)).isEqualTo(resp3 + "\r\n");
  }

  private static String written(boolean resp3, Consumer<RespWriter> reply) {
    RespWriter writer = new RespWriter(() -> {});
    writer.useResp3(resp3);
    reply.accept(writer);
    return Bytes.text(writer.take().takeAll());
  }

  private static final class Listener {
    final RespWriter writer = new RespWriter(() -> {});
    final ByteQueue taken = new ByteQueue();
    final StringBuilder expected = new StringBuilder();

    Listener(boolean resp3) {
      writer.useResp3(resp3);
    }

    void verify() {
      assertThat(taken.size() + writer.size()).isEqualTo(expected.length());
      taken.takeOver(writer.take());
      assertThat(Bytes.text(taken.takeAll())).isEqualTo(expected.toString());
    }
  }
}
