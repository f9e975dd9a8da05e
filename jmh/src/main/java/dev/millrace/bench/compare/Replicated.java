package dev.millrace.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares a cluster with one durable node, and with Redis and two replicas, under one load.
 *
 * <p>Every process forces its log before it answers. The cluster answers a write once two of three
 * replicas have it, and so does Redis, where {@code WAIT 1 0} follows each pipeline of writes.
 */
public final class Replicated {
  private static final int CONNECTIONS = 48;
  private static final int KEYS_EACH = 2_048;
  private static final Duration ROUND = Duration.ofSeconds(3);

  /** On a small machine, compiling in three JVMs at once outlasts a cold round. */
  private static final int WARM_UP_ROUNDS = 20;

  private static final String VALUE = "x".repeat(64);
  private static final byte[] WAIT = Connection.encode("WAIT", "1", "0");

  private record Setup(String label, List<LocalCluster.Shard> shards, boolean waits) {}

  private record Load(String command, int pipeline) {}

  private static final List<Load> LOADS =
      List.of(
          new Load("SET", 1),
          new Load("SET", 16),
          new Load("SET", 128),
          new Load("GET", 1),
          new Load("GET", 128));

  private Replicated() {}

  /** Takes the number of warm rounds, which follow a cold one. */
  public static void main(String[] args)
      throws IOException, InterruptedException, ExecutionException {
    int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 3;
    try (LocalCluster cluster = new LocalCluster();
        Server single = new Server(Product.MILLRACE, Storage.ALWAYS);
        Server primary = new Server(Product.REDIS, Storage.ALWAYS);
        Server second = new Server(Product.REDIS, Storage.ALWAYS);
        Server third = new Server(Product.REDIS, Storage.ALWAYS)) {
      replicate(primary, List.of(second, third));
      List<LocalCluster.Shard> shards = cluster.shards();
      String tag = shards.get(0).tag();
      List<Setup> setups =
          List.of(
              new Setup("Cluster, three shards", shards, false),
              new Setup("Cluster, one shard in use", shards.subList(0, 1), false),
              new Setup(
                  "One durable node", List.of(new LocalCluster.Shard(single.port, tag)), false),
              new Setup(
                  "Redis, two replicas and WAIT",
                  List.of(new LocalCluster.Shard(primary.port, tag)),
                  true));
      for (int round = 0; round < WARM_UP_ROUNDS; round++) {
        perSecond(LOADS.get(round % LOADS.size()), setups.get(0));
      }
      System.out.println(row("Thousands a second", setups.stream().map(Setup::label)));
      System.out.println("|---".repeat(setups.size() + 1) + "|");
      for (Load load : LOADS) {
        compare(load, setups, rounds);
      }
    }
  }

  private static void replicate(Server primary, List<Server> replicas) throws IOException {
    try (Connection connection = primary.connect()) {
      connection.call("CONFIG", "SET", "repl-diskless-sync-delay", "0");
      for (Server replica : replicas) {
        try (Connection follower = replica.connect()) {
          follower.call("REPLICAOF", "127.0.0.1", "" + primary.port);
        }
      }
      connection.call("SET", "ready", "yes");
      connection.call("WAITAOF", "1", "" + replicas.size(), "0");
    }
  }

  /** The setups take turns, so that a noisy minute falls on them all. */
  private static void compare(Load load, List<Setup> setups, int rounds)
      throws InterruptedException, ExecutionException {
    double[][] rates = new double[setups.size()][rounds + 1];
    for (int round = 0; round <= rounds; round++) {
      for (int index = 0; index < setups.size(); index++) {
        rates[index][round] = perSecond(load, setups.get(index)) / 1000;
      }
    }
    System.out.println(
        row(
            load.command() + ", pipeline " + load.pipeline(),
            Stream.of(rates)
                .map(all -> Results.cell(Arrays.stream(all).skip(1).sorted().toArray()))));
  }

  private static double perSecond(Load load, Setup setup)
      throws InterruptedException, ExecutionException {
    ExecutorService clients = Executors.newFixedThreadPool(CONNECTIONS);
    long startNanos = System.nanoTime();
    try {
      List<Callable<Long>> work =
          IntStream.range(0, CONNECTIONS)
              .<Callable<Long>>mapToObj(client -> () -> drive(load, setup, client, startNanos))
              .toList();
      long answered = 0;
      for (Future<Long> count : clients.invokeAll(work)) {
        answered += count.get();
      }
      return answered * 1e9 / (System.nanoTime() - startNanos);
    } finally {
      clients.shutdown();
    }
  }

  /** Counts the commands that were answered. An error reply ends the benchmark. */
  private static long drive(Load load, Setup setup, int client, long startNanos)
      throws IOException {
    LocalCluster.Shard shard = setup.shards().get(client % setup.shards().size());
    boolean writes = load.command().equals("SET");
    byte[][] commands = new byte[KEYS_EACH][];
    long sent = 0;
    try (Connection connection = new Connection(shard.port())) {
      while (System.nanoTime() - startNanos < ROUND.toNanos()) {
        for (int i = 0; i < load.pipeline(); i++) {
          int number = (int) (sent++ % KEYS_EACH);
          if (commands[number] == null) {
            String key = shard.tag() + client + ":" + number;
            commands[number] =
                writes ? Connection.encode("SET", key, VALUE) : Connection.encode("GET", key);
          }
          connection.send(commands[number]);
        }
        boolean waits = writes && setup.waits();
        if (waits) {
          connection.send(WAIT);
        }
        for (int i = waits ? -1 : 0; i < load.pipeline(); i++) {
          connection.receive();
        }
      }
    }
    return sent;
  }

  private static String row(String first, Stream<String> cells) {
    return cells.collect(Collectors.joining(" | ", "| " + first + " | ", " |"));
  }
}
