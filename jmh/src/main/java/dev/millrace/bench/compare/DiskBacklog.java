package dev.millrace.bench.compare;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Fills and drains a backlog far larger than the heap, here and in a RabbitMQ quorum queue. Each
 * has a first pass, and a second whose files are dropped from the page cache before the drain.
 */
public final class DiskBacklog {
  private static final double MB = 1 << 20;
  private static final long SETTLE_MILLIS = 2000;

  private final NumberedPayloads payloads;

  /** For each figure, Millrace's value and then RabbitMQ's, if it has one. */
  private final Map<String, List<Figure>> figures = new LinkedHashMap<>();

  private interface Work {
    void run() throws IOException, InterruptedException, TimeoutException;
  }

  private DiskBacklog(NumberedPayloads payloads) {
    this.payloads = payloads;
  }

  /** Takes the number of jobs, their size, the heap, and {@code alone} to leave RabbitMQ out. */
  public static void main(String[] args)
      throws IOException, InterruptedException, TimeoutException {
    int jobs = args.length > 0 ? Integer.parseInt(args[0]) : 2_000_000;
    int bytes = args.length > 1 ? Integer.parseInt(args[1]) : 2048;
    String heap = args.length > 2 ? args[2] : "256m";
    DiskBacklog run = new DiskBacklog(new NumberedPayloads(jobs, bytes));
    try (Server server = new Server(Product.MILLRACE, Storage.ALWAYS, "-Xmx" + heap)) {
      BackloggedQueue queue = new BackloggedQueue.OfMillrace(server);
      run.compare(queue, server.directory, server.pid());
      run.disturb(queue, server);
    }
    if (args.length < 4) {
      try (RabbitServer server = new RabbitServer(1)) {
        run.compare(
            new BackloggedQueue.OfRabbit(server), server.directory, server.machines().get(0).pid());
      }
    }
    run.print();
  }

  private void compare(BackloggedQueue queue, Path directory, long pid)
      throws IOException, InterruptedException, TimeoutException {
    time("Fill", () -> queue.fill(payloads));
    note(Figure.cost("Directory when full", "MB", sizeOf(directory) / MB));
    note(Figure.cost("Resident when full", "MB", Server.statusBytes(pid, "RssAnon") / MB));
    time("Drain", () -> queue.drain(payloads));
    Thread.sleep(SETTLE_MILLIS);
    note(Figure.cost("Directory when drained", "MB", sizeOf(directory) / MB));
    time("Fill again", () -> queue.fill(payloads));
    Thread.sleep(SETTLE_MILLIS);
    dropFromPageCache(directory);
    time("Drain, cold page cache", () -> queue.drain(payloads));
    note(Figure.cost("Resident at the end", "MB", Server.statusBytes(pid, "RssAnon") / MB));
  }

  /** A third pass, beside another queue, and with a crash when it is full. */
  private void disturb(BackloggedQueue queue, Server server)
      throws IOException, InterruptedException, TimeoutException {
    server.clear();
    Thread.sleep(SETTLE_MILLIS);
    long emptyBytes = server.liveBytes();
    try (NeighbourQueue neighbour = new NeighbourQueue(server)) {
      Thread.sleep(SETTLE_MILLIS);
      neighbour.takeP99Millis();
      queue.fill(payloads);
      note(Figure.cost("Another queue's p99 during the fill", "ms", neighbour.takeP99Millis()));
    }
    server.kill();
    long startNanos = System.nanoTime();
    server.start();
    note(
        Figure.cost("Restart after kill -9", "s", (double) (System.nanoTime() - startNanos) / 1e9));
    double heapBytes = (double) (server.liveBytes() - emptyBytes);
    note(Figure.cost("Heap for a job, with all buffers", "B", heapBytes / payloads.count));
    try (NeighbourQueue neighbour = new NeighbourQueue(server)) {
      Thread.sleep(SETTLE_MILLIS);
      neighbour.takeP99Millis();
      queue.drain(payloads);
      note(Figure.cost("Another queue's p99 during the drain", "ms", neighbour.takeP99Millis()));
    }
  }

  private void time(String label, Work work)
      throws IOException, InterruptedException, TimeoutException {
    long startNanos = System.nanoTime();
    work.run();
    note(Figure.rate(label, payloads.count * 1e9 / (double) (System.nanoTime() - startNanos)));
  }

  private void note(Figure figure) {
    System.err.printf(Locale.ROOT, "%s: %.1f %s%n", figure.label(), figure.value(), figure.unit());
    figures.computeIfAbsent(figure.label(), unused -> new ArrayList<>()).add(figure);
  }

  private void print() {
    System.out.println("| Figure | Unit | Millrace | RabbitMQ | Ratio |\n|---|---|---|---|---|");
    for (List<Figure> row : figures.values()) {
      Figure own = row.get(0);
      String peer = " | ";
      if (row.size() > 1) {
        double other = row.get(1).value();
        double ratio = own.higherIsBetter() ? own.value() / other : other / own.value();
        peer = Results.cell(new double[] {other}) + String.format(Locale.ROOT, " | %.2fx", ratio);
      }
      System.out.printf(
          "| %s | %s | %s | %s |%n",
          own.label(), own.unit(), Results.cell(new double[] {own.value()}), peer);
    }
  }

  /** The space that its files take, which for a sparse one is less than its length. */
  private static long sizeOf(Path directory) throws IOException, InterruptedException {
    // A file that vanishes meanwhile makes du fail, though its total is sound.
    String script = "du -sk \"$0\" 2>/dev/null | cut -f1";
    return 1024
        * Long.parseLong(Programs.outputOf(List.of("sh", "-c", script, directory.toString())));
  }

  private static void dropFromPageCache(Path directory) throws IOException, InterruptedException {
    List<Path> files;
    try (Stream<Path> entries = Files.walk(directory)) {
      files = entries.filter(Files::isRegularFile).toList();
    }
    Programs.outputOf(List.of("sync", "--file-system", directory.toString()));
    for (Path file : files) {
      if (Files.exists(file)) {
        Programs.outputOf(List.of("dd", "if=" + file, "iflag=nocache", "count=0"));
      }
    }
  }
}
