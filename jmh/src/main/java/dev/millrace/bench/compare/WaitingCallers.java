package dev.millrace.bench.compare;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Times an {@link AwaitedQueue} on each product, with every one forcing its log. Each gets a cold
 * round and the same warm-up, since all have a Java client. They then take turns.
 */
public final class WaitingCallers implements AutoCloseable {
  private static final Duration ROUND = Duration.ofSeconds(3);
  private static final int WARM_UPS = 4;

  /**
   * Four JVMs compile at once, and the code that runs once for each log entry is slow to get hot.
   */
  private static final int CLUSTER_WARM_UPS = 20;

  private static final int PAYLOAD_BYTES = 1024;

  private record Round(double perSecond, double serverMicros, double clientMicros, double p99) {}

  private record Contender(
      String label, AwaitedQueue queue, List<ProcessHandle> servers, List<Round> rounds) {}

  private final NumberedPayloads payloads = new NumberedPayloads(0, PAYLOAD_BYTES);
  private final List<Contender> contenders = new ArrayList<>();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final Pattern selection;
  private final String work;

  private WaitingCallers(Pattern selection, String work) {
    this.selection = selection;
    this.work = work;
  }

  /** Takes a regular expression to find in {@code work/product}, and a number of warm rounds. */
  public static void main(String[] args) throws Exception {
    Pattern selection = Pattern.compile(args.length > 0 ? args[0] : "");
    int rounds = args.length > 1 ? Integer.parseInt(args[1]) : 3;
    System.out.println(
        "| Work | Product | k/s | Cold, k/s | Server CPU, µs a job | Client CPU, µs a job"
            + " | p99 of an add, ms | Millrace's ratio | Cold |\n"
            + "|---".repeat(9)
            + "|");
    for (int threads : List.of(32, 1)) {
      try (WaitingCallers run = new WaitingCallers(selection, "single/" + threads)) {
        run.startServers();
        run.compare(threads, WARM_UPS, rounds);
      }
    }
    try (WaitingCallers run = new WaitingCallers(selection, "cluster/32")) {
      run.startClusters();
      run.compare(32, CLUSTER_WARM_UPS, rounds);
    }
  }

  private void startServers() throws IOException, InterruptedException {
    for (Product product : Product.values()) {
      if (isSelected(product.label)) {
        Server server = open(new Server(product, Storage.ALWAYS));
        enter(
            product.label,
            product == Product.MILLRACE
                ? new AwaitedQueue.OfMillrace(server.url())
                : new AwaitedQueue.OfStreams(server),
            List.of(ProcessHandle.of(server.pid()).orElseThrow()));
      }
    }
    startRabbit(1);
  }

  private void startClusters() throws IOException, InterruptedException {
    // Millrace starts last, so that its cold round follows its start at once.
    startRabbit(3);
    if (isSelected(Product.MILLRACE.label)) {
      LocalCluster cluster = open(new LocalCluster());
      enter(Product.MILLRACE.label, new AwaitedQueue.OfMillrace(cluster.url()), cluster.nodes());
      contenders.add(0, contenders.remove(contenders.size() - 1));
    }
  }

  private void startRabbit(int nodes) throws IOException, InterruptedException {
    if (isSelected("RabbitMQ")) {
      RabbitServer server = open(new RabbitServer(nodes));
      enter("RabbitMQ", new AwaitedQueue.OfRabbit(server), server.machines());
    }
  }

  private boolean isSelected(String label) {
    return selection.matcher(work + "/" + label).find();
  }

  private void enter(String label, AwaitedQueue queue, List<ProcessHandle> servers) {
    contenders.add(new Contender(label, open(queue), servers, new ArrayList<>()));
  }

  private <T extends AutoCloseable> T open(T resource) {
    opened.push(resource);
    return resource;
  }

  private void compare(int threads, int warmUps, int rounds)
      throws IOException, InterruptedException {
    for (int round = 0; round <= rounds; round++) {
      for (Contender contender : contenders) {
        contender.rounds.add(run(contender, threads));
        for (int warmUp = 0; round == 0 && warmUp < warmUps; warmUp++) {
          run(contender, threads);
        }
      }
    }
    contenders.forEach(this::print);
  }

  private Round run(Contender contender, int threads) throws IOException, InterruptedException {
    AwaitedQueue queue = contender.queue;
    List<ProcessHandle> client = List.of(ProcessHandle.current());
    long handledBefore = queue.handled.get();
    long serverNanos = cpuNanos(contender.servers);
    long clientNanos = cpuNanos(client);
    long startNanos = System.nanoTime();
    long[] waits =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> addUntil(queue, startNanos + ROUND.toNanos()),
                        task -> new Thread(task, "caller").start()))
            .limit(threads)
            .toList()
            .stream()
            .flatMapToLong(CompletableFuture::join)
            .toArray();
    while (queue.handled.get() - handledBefore < waits.length || !queue.isDrained()) {
      Thread.sleep(1);
    }
    return new Round(
        waits.length * 1e9 / (double) (System.nanoTime() - startNanos),
        (double) (cpuNanos(contender.servers) - serverNanos) / 1e3 / waits.length,
        (double) (cpuNanos(client) - clientNanos) / 1e3 / waits.length,
        (double) LongStream.of(waits).sorted().toArray()[waits.length * 99 / 100] / 1e6);
  }

  /** Returns how long each add took. */
  private LongStream addUntil(AwaitedQueue queue, long endNanos) {
    LongStream.Builder waits = LongStream.builder();
    long nowNanos = System.nanoTime();
    for (int number = 0; nowNanos - endNanos < 0; number++) {
      try {
        queue.add(payloads.get(number));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      long startNanos = nowNanos;
      nowNanos = System.nanoTime();
      waits.add(nowNanos - startNanos);
    }
    return waits.build();
  }

  private static long cpuNanos(List<ProcessHandle> processes) {
    return processes.stream()
        .mapToLong(process -> process.info().totalCpuDuration().orElseThrow().toNanos())
        .sum();
  }

  private void print(Contender contender) {
    Contender first = contenders.get(0);
    double cold = contender.rounds.get(0).perSecond;
    String ratios =
        contender.equals(first) || !first.label.equals(Product.MILLRACE.label)
            ? " | "
            : String.format(
                Locale.ROOT,
                "%.2fx | %.2fx",
                Results.median(warm(first, Round::perSecond))
                    / Results.median(warm(contender, Round::perSecond)),
                first.rounds.get(0).perSecond / cold);
    System.out.printf(
        "| %s | %s | %s | %s | %s | %s | %s | %s |%n",
        work,
        contender.label,
        Results.cell(warm(contender, round -> round.perSecond / 1000)),
        Results.cell(new double[] {cold / 1000}),
        Results.cell(warm(contender, Round::serverMicros)),
        Results.cell(warm(contender, Round::clientMicros)),
        Results.cell(warm(contender, Round::p99)),
        ratios);
  }

  private static double[] warm(Contender contender, ToDoubleFunction<Round> figure) {
    return contender.rounds.stream().skip(1).mapToDouble(figure).sorted().toArray();
  }

  @Override
  @SuppressWarnings("try") // It closes what it has opened, whatever they throw.
  public void close() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }
}
