package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.TestBroker;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterCommandsTest {
  private final Broker broker = Broker.builder().config("cluster-enabled", "yes").build();
  private final BrokerConnection connection = broker.connect();

  @AfterEach
  void close() {
    broker.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          CLUSTER KEYSLOT 123456789 | 12739
          CLUSTER KEYSLOT x{123456789}{y} | 12739
          CLUSTER COUNTKEYSINSLOT 16384 | -ERR Invalid slot
          CLUSTER GETKEYSINSLOT 1 -1 | -ERR Invalid slot or number of keys
          CLUSTER REPLICAS abc | -ERR Unknown node abc
          READONLY | OK
          SELECT 0 | OK
          SELECT 1 | -ERR SELECT is not allowed in cluster mode
          MOVE a 1 | -ERR MOVE is not allowed in cluster mode
          SWAPDB 0 0 | -ERR SWAPDB is not allowed in cluster mode
          COPY {a}1 {a}2 DB 1 | -ERR DB index is out of range
          MGET a b | -CROSSSLOT Keys in request don't hash to the same slot
          MGET {}a {}b | -CROSSSLOT
          MSET {a}1 x {a}2 y | OK
          EVAL return~1 2 a b | -CROSSSLOT
          SORT a BY w* | -ERR BY option of SORT denied in Cluster mode
          SORT a GET *{a} | -ERR GET option of SORT denied in Cluster mode
          SORT a BY {a}* GET # GET {a}:* | []
          EVAL redis.call('get','a')~return~redis.call('get','b') 0 | nil
          EVAL return~redis.call('mget','a','b') 0 | -ERR Command 'mget' in script attempted
          EVAL #!lua\\nreturn~redis.call('get','b') 1 a | -ERR Script attempted to access keys
          EVAL #!lua~flags=allow-cross-slot-keys\\nreturn~redis.call('get','b') 1 a | nil
          EVAL #!lua~flags=no-cluster\\nreturn~1 0 | -ERR Can not run script on cluster
          """)
  void answersAsARedisClusterDoes(String command, String reply) {
    assertThat(run(command)).startsWith(reply);
  }

  @Test
  void aTransactionStaysInOneSlot() {
    run("MULTI");
    run("SET a 1");
    run("SET b 1");
    assertThat(run("EXEC")).startsWith("-CROSSSLOT");
    assertThat(run("DBSIZE")).isEqualTo("0");
  }

  @Test
  void findsTheKeysOfASlot() {
    run("MSET {a}1 x {a}2 y");
    run("SET b z");
    assertThat(run("CLUSTER COUNTKEYSINSLOT 15495")).isEqualTo("2");
    assertThat(broker.call("CLUSTER", "GETKEYSINSLOT", 15495, 1).asStrings())
        .singleElement()
        .isIn("{a}1", "{a}2");
  }

  @Test
  void saysThatItIsACluster() {
    assertThat(run("INFO")).contains("redis_mode:cluster", "cluster_enabled:1");
    assertThat(connection.call("HELLO").asMap().get("mode").asString()).isEqualTo("cluster");
    assertThat(run("CLUSTER INFO")).contains("cluster_state:ok");
    String id = broker.call("CLUSTER", "MYID").asString();
    assertThat(run("CLUSTER NODES")).contains(id, "myself,master", "0-16383");
    assertThat(run("CLUSTER SHARDS")).contains(id);
  }

  @Test
  void isOffByDefault() {
    try (Broker plain = Broker.inMemory()) {
      assertThat(TestBroker.run(plain, "CLUSTER SLOTS"))
          .isEqualTo("-ERR This instance has cluster support disabled");
    }
  }

  /** A tilde stands for a space inside an argument. */
  private String run(String line) {
    String[] words = line.split(" ");
    try {
      return connection
          .call(
              words[0],
              Stream.of(words)
                  .skip(1)
                  .map(word -> word.replace('~', ' ').replace("\\n", "\n"))
                  .toArray())
          .toString();
    } catch (BrokerException e) {
      return "-" + e.getMessage();
    }
  }
}
