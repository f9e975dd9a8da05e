package dev.millrace.broker.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ScriptPropertiesTest {
  private static final String RELAY = "redis.setresp(3) return redis.pcall(unpack(ARGV))";

  @Property(tries = 30, seed = "1")
  void aCommandGivesTheSameReplyThroughAScript(@ForAll("commands") List<String> lines) {
    try (TestBroker direct = new TestBroker();
        TestBroker scripted = new TestBroker()) {
      for (String line : lines) {
        Object[] arguments = ("script 0 " + line).split(" ");
        arguments[0] = RELAY;
        assertThat(Replies.of(scripted.connection(), "EVAL", arguments))
            .as(line)
            .isEqualTo(direct.run(line));
      }
    }
  }

  @Property(tries = 100, seed = "2")
  void anyShebangGetsAnAnswer(@ForAll("shebangs") String shebang) {
    try (TestBroker broker = new TestBroker()) {
      String code = "#!" + shebang + "\nreturn 1";
      assertThat(Replies.of(broker.connection(), "EVAL", code, 0)).matches("1|-ERR .*");
      assertThat(Replies.of(broker.connection(), "FUNCTION", "LOAD", code)).startsWith("-ERR ");
      assertThat(broker.call("PING")).isEqualTo(new Reply.Status("PONG"));
    }
  }

  @Provide
  Arbitrary<List<String>> commands() {
    return Arbitraries.of(
            "SET % 1.5",
            "GET %",
            "INCR %",
            "DEL %",
            "TYPE %",
            "RPUSH % x y",
            "LMPOP 1 % LEFT COUNT 3",
            "LRANGE % 0 -1",
            "ZADD % 0.1 x inf y",
            "ZRANGE % 0 -1 WITHSCORES",
            "ZMPOP 1 % MAX",
            "HSET % f v",
            "HGETALL %",
            "XADD % * f v",
            "XRANGE % - +")
        .flatMap(line -> Arbitraries.of("a", "b", "c").map(key -> line.replace("%", key)))
        .list()
        .ofMaxSize(40);
  }

  @Provide
  Arbitrary<String> shebangs() {
    return Arbitraries.of(
            "lua", " ", "flags=", "name=", "no-writes", ",", "a", "\"", "'", "\\", "\r", "\n", "\0")
        .list()
        .ofMaxSize(8)
        .map(pieces -> String.join("", pieces));
  }
}
