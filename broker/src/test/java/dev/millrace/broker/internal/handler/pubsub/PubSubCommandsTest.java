package dev.millrace.broker.internal.handler.pubsub;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.TestBroker;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class PubSubCommandsTest {
  private static final String LONG_RUN = "a".repeat(100);
  private static final Map<String, String> REGEX_OF_GLOB =
      Map.of(
          "a", "a", "b", "b", "*", ".*", "?", ".", "[ab]", "[ab]", "[^a]", "[^a]", "[c-a]", "[a-c]",
          "\\*", "\\*", LONG_RUN, LONG_RUN);

  @Test
  void channelsIgnoreDatabasesAndShardChannelsStandApart() {
    try (TestBroker broker = new TestBroker()) {
      broker.broker().subscribe(message -> {}, "news");
      broker.broker().psubscribe(message -> {}, "n*", "*s");
      broker.broker().ssubscribe(message -> {}, "news", "sport");
      broker.expect(
          """
          SELECT 3 => OK
          PUBLISH news hello => 3
          SPUBLISH news hello => 1
          PUBSUB CHANNELS => ["news"]
          PUBSUB SHARDCHANNELS s* => ["sport"]
          PUBSUB NUMSUB news sport => ["news", 1, "sport", 0]
          PUBSUB NUMPAT => 2
          PUBSUB.SCAN channel 0 => ["0", ["news", "1"]]
          PUBSUB.SCAN PATTERN 0 MATCH n* => ["0", ["n*", "1"]]
          PUBSUB.SCAN SHARD 0 MATCH s* COUNT 100 => ["0", ["sport", "1"]]
          PUBSUB.SCAN other 0 => -ERR syntax error
          """);
    }
  }

  @Test
  void notificationsFollowTheirClasses() {
    List<String> heard = new CopyOnWriteArrayList<>();
    try (TestBroker broker = new TestBroker()) {
      Subscription all = broker.broker().psubscribe(message -> heard.add(message.toString()), "*");
      broker.run("SET silent 1");
      broker.run("CONFIG SET notify-keyspace-events Elgnocm");
      List.of("RPUSH k a", "LPOP k", "GET k", "RPUSH k a", "SET k 1").forEach(broker::run);
      all.close();
      all.ended().join();
    }
    assertThat(heard)
        .map(event -> event.replace("__keyevent@0__:", "").replace(" k", ""))
        .containsExactly(
            "new",
            "rpush",
            "lpop",
            "del",
            "keymiss",
            "new",
            "rpush",
            "overwritten",
            "type_changed");
  }

  @Test
  void aGlobOfManyStarsEnds() {
    try (Broker broker = Broker.inMemory()) {
      broker.psubscribe(message -> {}, "a*".repeat(200) + "b");
      assertThat(broker.publish("a".repeat(5_000), "x")).isZero();
      assertThat(broker.publish("a".repeat(5_000) + "b", "x")).isOne();
    }
  }

  @Property(tries = 150, seed = "20302")
  void theIndexFindsExactlyTheMatchingPatterns(
      @ForAll("globs") Set<List<String>> kept,
      @ForAll("globs") Set<List<String>> dropped,
      @ForAll("channels") List<String> channels) {
    try (Broker broker = Broker.inMemory()) {
      Subscription passing = broker.psubscribe(message -> {}, texts(dropped));
      broker.psubscribe(message -> {}, texts(kept));
      passing.close();
      for (String channel : channels) {
        long matching = kept.stream().filter(glob -> channel.matches(regex(glob))).count();
        assertThat(broker.publish(channel, "x")).as(channel).isEqualTo(matching);
      }
    }
  }

  @Provide
  Arbitrary<Set<List<String>>> globs() {
    List<String> elements = REGEX_OF_GLOB.keySet().stream().sorted().toList();
    return Arbitraries.of(elements).list().ofMaxSize(4).set().ofMinSize(1).ofMaxSize(40);
  }

  @Provide
  Arbitrary<List<String>> channels() {
    return Arbitraries.of("a", "b", "c", "*", LONG_RUN)
        .list()
        .ofMinSize(1)
        .ofMaxSize(5)
        .map(parts -> String.join("", parts))
        .list()
        .ofSize(10);
  }

  private static String[] texts(Set<List<String>> globs) {
    return globs.stream().map(glob -> String.join("", glob)).toArray(String[]::new);
  }

  private static String regex(List<String> glob) {
    return glob.stream().map(REGEX_OF_GLOB::get).collect(Collectors.joining());
  }
}
