package dev.millrace.server.connection;

import static dev.millrace.server.Wire.array;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.Interceptor;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BusyScriptTest {
  private static final String SPIN = array("EVAL", "while true do end", "0");

  @ParameterizedTest
  @ValueSource(strings = {"1", "2"})
  void oldAndNewConnectionsGetThrough(String loops) throws IOException {
    try (TestServer test = start(loops)) {
      Wire spinning = test.connect();
      Wire old = test.connect().send("PING\r\n").expect("+PONG\r\n");
      spinning.send(SPIN + "ECHO next\r\n");
      awaitBusy(old, spinning);
      assertThat(test.connect().ask("GET k")).startsWith("-BUSY ");
      old.close();
      test.awaitSessions(2);
      assertThat(test.connect().ask("SCRIPT KILL")).isEqualTo("+OK");
      assertThat(spinning.readLine()).contains("Script killed by user");
      spinning.expect("$4\r\nnext\r\n");
    }
  }

  @Test
  void closingTheBrokerEndsTheScriptsConnection() throws IOException {
    try (TestServer test = start("1")) {
      Wire spinning = test.connect().send(SPIN);
      awaitBusy(test.connect(), spinning);
      test.broker.close();
      assertThat(spinning.readToEnd()).isEmpty();
    }
  }

  @Test
  void aScriptHeldAndReleasedInOneBatchKeepsItsPlaceInThePipeline() throws IOException {
    try (TestServer test = start("1")) {
      Wire spinning = test.connect().send("PING\r\n").expect("+PONG\r\n");
      Wire operator = test.connect().send("CLIENT PAUSE 100000 WRITE\r\n").expect("+OK\r\n");
      Engine engine = test.broker.unwrap(Engine.class);
      // Sent from the loop's own thread, so that its next pass finds both.
      Interceptor sendBoth =
          (session, args) -> {
            if (Bytes.spell(args[0], "TIME")) {
              assertThatNoException().isThrownBy(() -> spinning.send(SPIN + "ECHO next\r\n"));
              assertThatNoException().isThrownBy(() -> operator.send("CLIENT UNPAUSE\r\n"));
            }
            return false;
          };
      engine.run(() -> engine.dispatcher().intercept(sendBoth));
      Wire third = test.connect();
      test.connect().send("TIME\r\n");
      awaitBusy(third, spinning);
      assertThat(third.ask("SCRIPT KILL")).isEqualTo("+OK");
      assertThat(spinning.readLine()).contains("Script killed by user");
      spinning.expect("$4\r\nnext\r\n");
    }
  }

  @Test
  void aScriptMayRecurseAsDeeplyAsOnRedis() throws IOException {
    String script =
        "local function f(n) if n == 0 then return 0 end return 1 + f(n - 1) end return f(15000)";
    try (TestServer test = new TestServer()) {
      test.connect().send(array("EVAL", script, "0")).expect(":15000\r\n");
    }
  }

  private static TestServer start(String loops) {
    return new TestServer(
        Broker.builder().config("io-threads", loops).config("busy-reply-threshold", "1"));
  }

  private static void awaitBusy(Wire wire, Wire spinning) throws IOException {
    String reply;
    do {
      reply = wire.ask("PING");
    } while (reply.equals("+PONG") && !spinning.hasUnreadBytes());
    assertThat(reply).startsWith("-BUSY ");
  }
}
