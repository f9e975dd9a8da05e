package dev.millrace.server.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.types.ListValue;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A handler that throws gives an error that names the cause, and its client goes on. */
class InternalFailureTest {
  private static final String CAUSE = "java.lang.IllegalStateException: two  lines";

  @TempDir Path directory;
  private TestServer server;

  @AfterEach
  void close() throws IOException {
    server.close();
  }

  @Test
  void halfAReplyIsTakenBackAndThePipelineGoesOn() throws IOException {
    start(Broker.builder());
    server
        .connect()
        .send("ECHO a\r\nBOOM\r\nECHO b\r\n")
        .expect(Wire.bulk("a") + "-" + errorIn("boom") + "\r\n" + Wire.bulk("b"));
  }

  @Test
  void aTransactionOrScriptFailsAsAWhole() throws IOException {
    start(Broker.builder());
    Wire wire = server.connect();
    wire.send("MULTI\r\nECHO a\r\nBOOM\r\nEXEC\r\n")
        .expect("+OK\r\n+QUEUED\r\n+QUEUED\r\n-" + errorIn("exec") + "\r\n");
    wire.send(Wire.array("EVAL", "pcall(redis.pcall, 'boom') return 1", "0"))
        .expect("-" + errorIn("eval") + "\r\n");

    assertThat(wire.ask("EVAL \"return redis.call('incr', 'n')\" 0")).isEqualTo(":1");
  }

  @Test
  void aBlockedCommandThatThrowsWhenItIsWokenFailsAlone() throws IOException {
    start(Broker.builder().directory(directory));
    Wire waiter = server.connect().send("BOOM.LATER list\r\n");
    server.awaitBlocked(1);

    assertThat(server.connect().ask("RPUSH list x")).isEqualTo(":1");
    assertThat(waiter.readLine()).isEqualTo("-" + errorIn("boom.later"));
    assertThat(waiter.ask("PING")).isEqualTo("+PONG");
  }

  @Test
  void halfDoneChangesAreUndoneAndTheErrorStillArrives() throws IOException {
    start(Broker.builder().directory(directory));
    Wire wire = server.connect();
    assertThat(wire.ask("SET kept x")).isEqualTo("+OK");

    assertThat(wire.ask("BOOM half")).isEqualTo("-" + errorIn("boom"));
    awaitWrites();

    assertThat(wire.ask("EXISTS half")).isEqualTo(":0");
    assertThat(wire.ask("EXISTS kept")).isEqualTo(":1");
  }

  @Test
  void anInProcessCallerGetsTheSameErrorAndKeepsItsConnection() {
    start(Broker.builder().directory(directory));
    try (BrokerConnection connection = server.broker.connect()) {
      assertThatThrownBy(() -> connection.call("BOOM")).hasMessage(errorIn("boom"));
      assertThatThrownBy(() -> connection.call("BOOM", "half")).hasMessage(errorIn("boom"));
      awaitWrites();
      assertThat(connection.call("EXISTS", "half").asLong()).isZero();
    }
  }

  @Test
  void aServersDeadThreadFailsTheBrokersBlockedClients() throws IOException {
    start(Broker.builder());
    Wire waiter = server.connect().send("BLPOP list 0\r\n");
    server.awaitBlocked(1);

    Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("millrace-accept-"))
        .filter(thread -> thread.getName().endsWith("-" + server.server.port()))
        .forEach(Thread::interrupt);

    assertThat(waiter.readToEnd()).startsWith("-ERR the broker has failed").contains("interrupt");
    assertThatThrownBy(() -> server.broker.call("PING")).hasMessageContaining("interrupt");
  }

  private void start(BrokerBuilder builder) {
    server = new TestServer(builder);
    CommandTable commands = server.broker.unwrap(Engine.class).commands();
    Runnable declare =
        () -> {
          CommandTable.Family family = commands.family(Group.SERVER);
          family.add("BOOM", -1, InternalFailureTest::boom).summary("Throws.").flags(Flag.WRITE);
          family.add("BOOM.LATER", 2, InternalFailureTest::boomLater).summary("Throws later.");
        };
    server.broker.unwrap(Engine.class).run(() -> commands.defer(declare));
  }

  private static void boom(Call call) {
    if (call.count() > 1) {
      call.db().setString(call.arg(1), call.arg(1), Database.NO_EXPIRY);
    }
    throwInMidReply(call);
  }

  private static void boomLater(Call call) {
    if (call.db().contains(call.arg(1))) {
      throwInMidReply(call);
    }
    call.block(Blocking.toPop(ListValue.TYPE), call.argsFrom(1), Call.FOREVER);
  }

  private static void throwInMidReply(Call call) {
    call.reply().array(3);
    call.reply().bulk(new byte[100_000]);
    throw new IllegalStateException("two\r\nlines");
  }

  private static String errorIn(String command) {
    return "ERR internal failure in '" + command + "': " + CAUSE;
  }

  private void awaitWrites() {
    TestServer.await(
        () -> {
          try {
            return server.broker.call("INCR", "probe").asLong() > 0;
          } catch (BrokerException refused) {
            return false;
          }
        });
  }
}
