package dev.millrace.bench.compare;

import static java.util.Objects.requireNonNull;

import dev.millrace.bench.compare.CaseTimer.Plan;
import dev.millrace.bench.compare.SweepCase.Pick;
import dev.millrace.bench.compare.SweepReport.Row;
import dev.millrace.bench.compare.SweepReport.Timing;
import dev.millrace.bench.compare.SweepReport.Way;
import dev.millrace.broker.Broker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Times the cases of {@code families.txt} on Millrace and Redis, both in memory only. */
public final class CommandSweep {
  private static final int FILL_STEP = 1_000;
  private static final int TURNS = 3;

  /** A case above this ratio is timed again for longer, once the JIT is done with it. */
  private static final double SUSPECT_RATIO = 1.4;

  private static final int[] ATTEMPT_TURNS = {TURNS, 12, 40};

  private final CaseTimer timer = new CaseTimer();
  private final SweepReport report = new SweepReport();
  private final SocketLane redis;
  private final List<Lane.Direct> stores;
  private final List<Pairing> pairings;

  /** The first case also warms the code that all share. */
  private int warmingTurns = 500;

  private record Pairing(Way way, Lane millrace, Lane redis) {}

  private CommandSweep(SocketLane millrace, InProcessLane inProcess, SocketLane redis) {
    this.redis = redis;
    stores = List.of(millrace, inProcess, redis);
    pairings =
        List.of(
            new Pairing(Way.SOCKET, millrace, redis),
            new Pairing(Way.IN_PROCESS, inProcess, redis),
            new Pairing(Way.LUA, new LuaLane(millrace), new LuaLane(redis)));
  }

  /** Takes a regular expression to find in {@code family/size/case}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Pattern selection = Pattern.compile(args.length > 0 ? args[0] : "");
    try (Server millrace = new Server(Product.MILLRACE, Storage.MEMORY);
        Server redis = new Server(Product.REDIS, Storage.MEMORY);
        SocketLane toMillrace = new SocketLane(millrace);
        SocketLane toRedis = new SocketLane(redis);
        Broker broker = Broker.inMemory()) {
      CommandSweep sweep =
          new CommandSweep(toMillrace, new InProcessLane(broker.connect()), toRedis);
      System.out.println(SweepReport.HEADER);
      for (SweepTable table : SweepTable.readAll()) {
        List<SweepCase> cases = table.cases(selection);
        if (!cases.isEmpty()) {
          sweep.fill(table);
          sweep.run(table, cases);
        }
      }
      System.out.println("\n" + sweep.report.summary());
    }
  }

  private void fill(SweepTable table) {
    runEverywhere(List.<String[]>of(new String[] {"FLUSHALL"}));
    for (SweepCase fill : table.marked("fill")) {
      for (int from = 0; from < table.size(); from += FILL_STEP) {
        IntStream indexes = IntStream.range(from, Math.min(from + FILL_STEP, table.size()));
        runEverywhere(fill.expandTogether(indexes.mapToObj(timer::pick).toList()));
      }
    }
    for (SweepCase once : table.marked("once")) {
      runEverywhere(once.expandTogether(List.of(new Pick(0, 0))));
    }
  }

  private void runEverywhere(List<String[]> commands) {
    stores.parallelStream()
        .forEach(
            store -> {
              try {
                store.prepare(commands).run();
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  private void run(SweepTable table, List<SweepCase> cases) throws IOException {
    String[] steady = table.marked("steady").get(0).commands.get(0).toArray(String[]::new);
    String expected = redis.call(steady);
    for (SweepCase sweepCase : cases) {
      for (Row row : measure(timer.plan(sweepCase, redis))) {
        System.out.println(report.add(table, row));
      }
      for (Lane.Direct store : stores) {
        // Batches skip their replies, so only these counts would show an error.
        String errors = store.call("INFO", "errorstats");
        if (errors.contains("errorstat_") || !store.call(steady).equals(expected)) {
          throw new IOException(sweepCase.text + " failed, or changed the data: " + errors);
        }
      }
    }
  }

  private List<Row> measure(Plan plan) throws IOException {
    List<Pairing> open =
        pairings.stream()
            .filter(pairing -> pairing.way != Way.LUA || !plan.sweepCase().isTransaction())
            .toList();
    if (plan.depth() > 1) {
      timer.time(plan, open.stream().map(Pairing::millrace).toList(), warmingTurns);
      warmingTurns = TURNS;
    }
    Map<Way, Row> rows = new EnumMap<>(Way.class);
    for (int turns : ATTEMPT_TURNS) {
      compare(plan, open, turns).forEach(row -> rows.put(row.way(), row));
      open =
          open.stream()
              .filter(each -> requireNonNull(rows.get(each.way)).ratio() > SUSPECT_RATIO)
              .toList();
    }
    return List.copyOf(rows.values());
  }

  private List<Row> compare(Plan plan, List<Pairing> chosen, int turns) throws IOException {
    List<Lane> lanes =
        chosen.stream().flatMap(each -> Stream.of(each.millrace, each.redis)).distinct().toList();
    if (turns > TURNS && !lanes.isEmpty()) {
      timer.warmUp(plan, lanes);
    }
    Map<Lane, Timing> timings = timer.time(plan, lanes, turns);
    return chosen.stream()
        .map(
            each ->
                new Row(
                    plan.sweepCase(),
                    each.way,
                    requireNonNull(timings.get(each.millrace)),
                    requireNonNull(timings.get(each.redis))))
        .toList();
  }
}
