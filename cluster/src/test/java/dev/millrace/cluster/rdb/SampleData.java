package dev.millrace.cluster.rdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.transfer.Libraries;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Keys of every type, jobs in every state, a schedule, a route and a library. */
final class SampleData {
  static final String LIBRARY =
      "#!lua name=sample\nredis.register_function('answer', function() return 42 end)";
  private static final long DAY_MILLIS = 86_400_000;

  private SampleData() {}

  /** A broker that imports {@code dump.rdb} in this directory, and saves to it. */
  static Broker single(Path directory) {
    return Broker.builder()
        .config("dir", directory.toString())
        .config("appendonly", "no")
        .config("save", "")
        .build();
  }

  static Path save(Path directory, Consumer<Broker> filling) {
    try (Broker broker = single(directory)) {
      filling.accept(broker);
      broker.call("SAVE");
    }
    return directory.resolve("dump.rdb");
  }

  static void fill(Broker broker) {
    for (int i = 0; i < 300; i++) {
      broker.call("SET", "string" + i, i);
    }
    broker.call("SET", "expiring", "x", "PX", DAY_MILLIS);
    broker.call("SETRANGE", "huge", 3 << 20, "end");
    broker.call("RPUSH", "list", "a", "b");
    broker.call("SADD", "set", 1, 2);
    broker.call("ZADD", "rank", 1.5, "a");
    broker.call("HSETEX", "hash", "PX", DAY_MILLIS, "FIELDS", 1, "f", "v");
    broker.call("XADD", "stream", "1-1", "f", "v");
    broker.call("XGROUP", "CREATE", "stream", "group", 0);
    broker.call("XREADGROUP", "GROUP", "group", "reader", "STREAMS", "stream", ">");
    fillQueue(broker, "jobs");
    for (Reply partition : broker.call("QUEUE.SHARD", "orders", 5).asList()) {
      fillQueue(broker, partition.asString());
    }
    broker.call(
        "FLOW.ADD",
        2,
        "{f}up",
        "{f}down",
        "JOB",
        "{f}up",
        0,
        "parent",
        "JOB",
        "{f}down",
        1,
        "child");
    broker.call("EXPIRY.ROUTE", "SET", "carts", "cart:*", "abandoned");
    broker.call("FUNCTION", "LOAD", LIBRARY);
  }

  private static void fillQueue(Broker broker, String queue) {
    for (String id : List.of("completed", "failed", "active", "cancelled", "waiting")) {
      broker.call("JOB.ADD", queue, "payload", "ID", id, "HEADER", "h", id);
    }
    broker.call("JOB.ADD", queue, "payload", "DELAY", DAY_MILLIS, "GROUP", "g");
    List<Reply> taken = broker.call("JOB.TAKE", queue, "COUNT", 3, "LEASE", DAY_MILLIS).asList();
    broker.call("JOB.DONE", queue, "completed", tokenOf(taken.get(0)), "RESULT", "r");
    broker.call("JOB.FAIL", queue, "failed", tokenOf(taken.get(1)), "why");
    broker.call("JOB.CANCEL", queue, "cancelled");
    long start = System.currentTimeMillis() + DAY_MILLIS;
    broker.call("SCHEDULE.SET", queue, "daily", "EVERY", DAY_MILLIS, "START", start, "JOB", "tick");
  }

  static byte[] tokenOf(Reply job) {
    return job.asList().get(1).asBytes();
  }

  /** The leader of each shard. */
  static List<Broker> leaders(TestCluster cluster) {
    return IntStream.range(0, 40)
        .mapToObj(number -> cluster.leaderOf("key" + number).broker())
        .distinct()
        .toList();
  }

  /** All that clients can see of the brokers' data. A key that two of them have fails the test. */
  static Map<String, String> view(List<Broker> brokers) {
    Map<String, String> seen = new TreeMap<>();
    for (Broker broker : brokers) {
      for (Reply name : broker.call("KEYS", "*").asList()) {
        String key = name.asString();
        String value = broker.call("PEXPIRETIME", key) + " " + valueOf(broker, key);
        assertThat(seen.put(key, value)).as(key).isNull();
      }
      String shared = broker.call("EXPIRY.ROUTE", "LIST") + " " + Libraries.of(broker);
      assertThat(seen.computeIfAbsent("routes and libraries", unused -> shared)).isEqualTo(shared);
    }
    return seen;
  }

  private static Object valueOf(Broker broker, String key) {
    return switch (broker.call("TYPE", key).asString()) {
      case "queue" -> queueOf(broker, key);
      case "string" -> Arrays.hashCode(broker.call("GET", key).asBytes());
      default -> Arrays.hashCode(broker.call("DUMP", key).asBytes());
    };
  }

  private static String queueOf(Broker broker, String key) {
    Reply partitions = broker.call("QUEUE.PARTITIONS", key);
    if (!partitions.asList().isEmpty()) {
      return partitions.toString();
    }
    StringBuilder text = new StringBuilder().append(broker.call("SCHEDULE.LIST", key));
    for (String state : broker.call("QUEUE.COUNTS", key).asMap().keySet()) {
      for (Reply job : broker.call("JOB.LIST", key, state).asList().get(1).asList()) {
        Map<String, Reply> fields = new TreeMap<>(job.asMap());
        // An active job gets a fresh lease wherever it arrives.
        fields.remove("lease-until");
        text.append(fields);
      }
    }
    return text.toString();
  }
}
