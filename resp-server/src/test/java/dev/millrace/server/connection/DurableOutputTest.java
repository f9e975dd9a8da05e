package dev.millrace.server.connection;

import static dev.millrace.broker.internal.journal.Durability.DURABLE;
import static dev.millrace.broker.internal.journal.Durability.LOST;
import static dev.millrace.server.Wire.array;
import static dev.millrace.server.Wire.bulk;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DurableOutputTest {
  private final GatedJournal journal = new GatedJournal();

  @AutoClose
  private final TestServer test =
      new TestServer(
          Broker.builder()
              .customize(EngineAssembly.class, parts -> parts.journal(journal))
              .config("io-threads", "1"));

  @Test
  void repliesReadsAndMessagesWaitForTheRecordBeforeThem() throws IOException {
    Wire subscriber = test.subscribe("c");
    Wire writer = test.connect();
    long position = write(writer, "SET k v\r\nPUBLISH c m\r\n");
    Wire reader = test.connect().send("GET k\r\n");
    TestServer.await(
        () -> test.countSessions(session -> session.lastCommandId() != Session.NO_COMMAND) == 3);
    awaitFlush();
    assertThat(writer.hasUnreadBytes() || reader.hasUnreadBytes() || subscriber.hasUnreadBytes())
        .isFalse();

    journal.settle(position, DURABLE);
    writer.expect("+OK\r\n:1\r\n");
    reader.expect(bulk("v"));
    subscriber.expect(array("message", "c", "m"));
  }

  @Test
  void outputIsReleasedRecordByRecord() throws IOException {
    Wire wire = test.connect();
    long first = write(wire, "INCR n\r\n");
    long second = write(wire, "INCR n\r\nQUIT\r\n");
    journal.settle(first, DURABLE);
    wire.expect(":1\r\n");
    awaitFlush();
    assertThat(wire.hasUnreadBytes()).isFalse();
    journal.settle(second, DURABLE);
    assertThat(wire.readToEnd()).isEqualTo(":2\r\n+OK\r\n");
  }

  @Test
  void aLostWriteIsNeverAcknowledged() throws IOException {
    Wire wire = test.connect();
    long first = write(wire, "INCR n\r\n");
    long second = write(wire, "INCR n\r\n");
    journal.settle(first, DURABLE);
    journal.settle(second, LOST);
    assertThat(wire.readToEnd()).matches(":1\r\n-MISCONF [^\r]*\r\n");
  }

  private long write(Wire wire, String commands) throws IOException {
    long before = journal.readBarrier();
    wire.send(commands);
    TestServer.await(() -> journal.readBarrier() > before);
    return journal.readBarrier();
  }

  /** The only loop admits a connection after it has flushed the commands that have run. */
  private void awaitFlush() throws IOException {
    long opened = totalOpened();
    test.connect();
    TestServer.await(() -> totalOpened() > opened);
  }

  private long totalOpened() {
    return test.broker
        .unwrap(Engine.class)
        .call(test.broker.unwrap(Engine.class).sessions()::totalOpened);
  }
}
