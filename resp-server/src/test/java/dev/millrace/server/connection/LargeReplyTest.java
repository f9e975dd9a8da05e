package dev.millrace.server.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The broker takes its heap to be 12 MB, whatever the JVM has. */
class LargeReplyTest {
  private static final int ELEMENTS = 300;
  private static final String VALUE = "v".repeat(10_000);
  private static final String REFUSAL =
      "-OOM the Java heap has no room to build this result; ask for less, or raise -Xmx\r\n";

  @AutoClose private final TestServer server = new TestServer();
  private final Broker broker = server.broker;

  @BeforeEach
  void fill() {
    broker.unwrap(Engine.class).settings().setHeap(new HeapShares(12 << 20));
    IntStream.range(0, ELEMENTS).forEach(i -> broker.call("RPUSH", "big", VALUE));
  }

  @Test
  void aRefusalLeavesTheRepliesAndPushesAroundIt() throws IOException {
    Wire wire = server.connect().send("HELLO 3\r\nSUBSCRIBE c\r\n");
    while (!wire.readLine().equals("c")) {}
    wire.expect(":1\r\n")
        .send("LINDEX big 0\r\nPUBLISH c m\r\nLRANGE big 0 -1\r\nLPOP big 999\r\nLLEN big\r\n")
        .expect(Wire.bulk(VALUE) + ":1\r\n")
        .expect(">3\r\n" + Wire.bulk("message") + Wire.bulk("c") + Wire.bulk("m"))
        .expect(REFUSAL + REFUSAL + ":" + ELEMENTS + "\r\n");
  }

  @Test
  void aWaitingReplyKeepsTheStringAsItWas() throws IOException {
    server
        .connect()
        .send("SET s " + VALUE + "\r\nSETRANGE s 1 a\r\nGETRANGE s 1 -1\r\nSETRANGE s 1 b\r\n")
        .send("GET s\r\nSETRANGE s 1 c\r\n")
        .expect("+OK\r\n:10000\r\n" + Wire.bulk("a" + VALUE.substring(2)) + ":10000\r\n")
        .expect(Wire.bulk("vb" + VALUE.substring(2)) + ":10000\r\n");
  }

  @Test
  void aWaitingReplyKeepsTheDestinationOfBitopAsItWas() throws IOException {
    String and = "BITOP AND d a a\r\n";
    broker.call("MSET", "a", VALUE, "b", "w".repeat(VALUE.length()));

    server
        .connect()
        .send(and + and + "GET d\r\nBITOP OR d b b\r\nGET d\r\n" + and)
        .expect(":10000\r\n".repeat(2) + Wire.bulk(VALUE) + ":10000\r\n")
        .expect(Wire.bulk("w".repeat(VALUE.length())) + ":10000\r\n");
  }

  @Test
  void aLongValueBeginsAStringOnlyWithinTheLimit() {
    assertThat(broker.call("APPEND", "s", VALUE).asLong()).isEqualTo(VALUE.length());
    broker.call("SETRANGE", "s", 1, "a");
    assertThat(broker.get("s")).contains("va" + VALUE.substring(2));

    assertThatThrownBy(() -> broker.call("APPEND", "t", new byte[2 << 20]))
        .hasMessageContaining("no room for a string");
  }

  @Test
  void aWaiterThatIsRefusedLeavesTheElementsToTheNext() throws IOException {
    Wire greedy = server.connect().send("BLMPOP 0 1 list LEFT COUNT 999\r\nPING\r\n");
    server.awaitBlocked(1);
    Wire modest = server.connect().send("BLPOP list 0\r\n");
    server.awaitBlocked(2);
    broker.call("RENAME", "big", "list");
    greedy.expect(REFUSAL + "+PONG\r\n");
    modest.expect(Wire.array("list", VALUE));
    assertThat(broker.call("LLEN", "list").asLong()).isEqualTo(ELEMENTS - 1);
  }

  @Test
  void aTakeGivesNoMoreJobsThanItsReplyCanHold() throws IOException {
    broker.call("DEL", "big");
    IntStream.range(0, ELEMENTS).forEach(i -> broker.call("JOB.ADD", "jobs", VALUE));
    String header = server.connect().ask("JOB.TAKE jobs COUNT 999");
    assertThat(header).matches("\\*\\d\\d");
  }
}
