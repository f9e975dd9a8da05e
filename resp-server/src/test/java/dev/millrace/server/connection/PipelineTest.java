package dev.millrace.server.connection;

import static dev.millrace.server.Wire.array;
import static dev.millrace.server.Wire.bulk;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PipelineTest {
  @AutoClose private final TestServer test = new TestServer("io-threads", "2");

  @Test
  void aHugePipelineMayBeWrittenBeforeAnyReplyIsRead() throws IOException {
    StringBuilder requests = new StringBuilder();
    StringBuilder replies = new StringBuilder();
    for (int i = 0; i < 30_000; i++) {
      String text = i + "x".repeat(1000);
      requests.append(array("ECHO", text));
      replies.append(bulk(text));
    }
    test.connect().send(requests.toString()).expect(replies.toString());
  }

  @Test
  void lookingAheadInALargeDatabaseChangesNoReply() throws IOException {
    test.broker.call("EVAL", "for i = 1, 10000 do redis.call('set', 'k' .. i, i) end", 0);
    test.broker.call("RPUSH", "list", "a");
    String requests =
        "GET k7\r\nGET\r\nEVALSHA x\r\nLLEN list\r\nSET k7 x\r\nGET k7\r\nSET k7 7\r\n";
    String replies =
        bulk("7")
            + "-ERR wrong number of arguments for 'get' command\r\n"
            + "-ERR wrong number of arguments for 'evalsha' command\r\n:1\r\n+OK\r\n"
            + bulk("x")
            + "+OK\r\n";
    test.connect().send(requests.repeat(100)).expect(replies.repeat(100));
  }

  @Test
  void commandsWaitWhileTheirRepliesAreNotRead() throws IOException {
    String value = "v".repeat(1 << 20);
    test.broker.call("SET", "big", value);
    Wire slow = test.connect().send("GET big\r\n".repeat(40) + "SET done 1\r\n");
    slow.expect(bulk(value));
    assertThat(test.connect().ask("EXISTS done")).isEqualTo(":0");
    slow.expect(bulk(value).repeat(39) + "+OK\r\n");
  }

  @Test
  void aLargeValueSurvivesTheRoundTrip() throws IOException {
    String value = "0123456789\r\n".repeat(1_000_000);
    test.connect().send(array("SET", "k", value) + "GET k\r\n").expect("+OK\r\n" + bulk(value));
  }

  @Test
  void aHalfClosedClientGetsAllItsReplies() throws IOException {
    String value = "v".repeat(10_000);
    Wire wire = test.connect().send(array("SET", "k", value) + "GET k\r\n".repeat(1000) + "*2\r\n");
    assertThat(wire.halfClose().readToEnd()).isEqualTo("+OK\r\n" + bulk(value).repeat(1000));
  }

  @Test
  void nothingRunsAfterQuit() throws IOException {
    Wire wire = test.connect().send("PING\r\nQUIT\r\n" + "SET k v\r\n".repeat(50_000));
    assertThat(wire.readToEnd()).isEqualTo("+PONG\r\n+OK\r\n");
    assertThat(test.connect().ask("EXISTS k")).isEqualTo(":0");
  }

  @Test
  void aProtocolErrorFollowsEarlierRepliesAndEndsOnlyItsConnection() throws IOException {
    Wire other = test.connect();
    assertThat(test.connect().send("INCR n\r\n*1\r\n\n\r\nINCR n\r\n").readToEnd())
        .isEqualTo(":1\r\n-ERR Protocol error: expected '$', got ' '\r\n");
    assertThat(other.ask("INCR n")).isEqualTo(":2");
  }

  @Test
  void anHttpRequestRunsNothing() throws IOException {
    String request = "POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k v\r\n";
    assertThat(test.connect().send(request).readToEnd()).isEmpty();
    assertThat(test.connect().ask("EXISTS k")).isEqualTo(":0");
  }

  @Test
  void commandsBehindABlockedOneWaitForIt() throws IOException {
    Wire worker = test.connect().send("PING\r\nBLPOP q 0\r\nINCR n\r\n*x\r\n").expect("+PONG\r\n");
    test.awaitBlocked(1);
    test.connect().send("INCR n\r\nRPUSH q job\r\n").expect(":1\r\n:1\r\n");
    assertThat(worker.readToEnd())
        .isEqualTo(array("q", "job") + ":2\r\n-ERR Protocol error: invalid multibulk length\r\n");
  }

  @Test
  void aTimeoutResumesThePipeline() throws IOException {
    test.connect().send("BLPOP q 0.001\r\nPING\r\n").expect("*-1\r\n+PONG\r\n");
  }

  @Test
  void aClientThatLeavesWhileBlockedTakesNothing() throws IOException {
    Wire closing = test.connect().send("BLPOP q 0\r\n" + "LPOP q\r\n".repeat(100_000));
    Wire crashing = test.connect().send("BLPOP q 0\r\n");
    test.awaitBlocked(2);
    closing.close();
    crashing.reset();
    test.awaitSessions(0);
    test.connect().send("RPUSH q job\r\nLLEN q\r\n").expect(":1\r\n:1\r\n");
  }

  @Test
  void subscribersOnEveryLoopGetEveryMessageInOrder() throws IOException {
    List<Wire> subscribers = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      subscribers.add(test.subscribe("c"));
    }
    StringBuilder requests = new StringBuilder();
    StringBuilder messages = new StringBuilder();
    for (int i = 0; i < 3000; i++) {
      requests.append(array("PUBLISH", "c", "m" + i));
      messages.append(array("message", "c", "m" + i));
    }
    test.connect().send(requests.toString()).expect(":5\r\n".repeat(3000));
    for (Wire subscriber : subscribers) {
      subscriber.expect(messages.toString());
    }
  }
}
