package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.RecentEntries;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;

/** {@code SLOWLOG}: the latest commands that held the engine for long. */
final class SlowLog {
  private static final int DEFAULT_COUNT = 10;
  private static final int ENTRY_BYTES = Heap.objectBytes(240);
  private static final int ARGUMENT_BYTES = Heap.objectBytes(52);

  private final Engine engine;

  private final RecentEntries<Entry> entries;

  private long nextId;
  private LongSummaryStatistics slowMicros = new LongSummaryStatistics();

  private record Entry(
      long id, long unixSeconds, long micros, List<String> args, String address, String name) {
    long heapBytes() {
      return ENTRY_BYTES
          + name.length()
          + args.stream().mapToLong(arg -> ARGUMENT_BYTES + (long) arg.length()).sum();
    }
  }

  SlowLog(Engine engine) {
    this.engine = engine;
    entries = new RecentEntries<>(engine.settings(), Entry::heapBytes);
  }

  void install() {
    Declaration slowLog =
        engine
            .commands()
            .family(Group.SERVER)
            .container("SLOWLOG")
            .summary("Shows commands that took long.");
    Flag[] flags = {ADMIN, LOADING, STALE};
    slowLog
        .subcommand("GET", -2, this::get)
        .syntax("[count:int]")
        .summary("Gives the newest entries.")
        .flags(flags);
    slowLog
        .subcommand("LEN", 2, call -> call.reply().integer(entries.size()))
        .summary("Counts the entries.")
        .flags(flags);
    slowLog
        .subcommand(
            "RESET",
            2,
            call -> {
              entries.clear();
              call.reply().ok();
            })
        .summary("Drops the entries.")
        .flags(flags);
  }

  void add(Call call, long micros) {
    slowMicros.accept(micros);
    Session session = call.session();
    entries.add(
        new Entry(
            nextId++,
            MILLISECONDS.toSeconds(engine.clock().wallMillis()),
            micros,
            abridge(call.spec().secrets().hide(call.args())),
            session.client().details().address(),
            session.labels().name),
        engine.settings().get(Directives.SLOWLOG_MAX_LEN));
  }

  void writeInfo(InfoText out) {
    out.add("slowlog_commands_count", slowMicros.getCount());
    out.add(
        "slowlog_commands_time_ms_max",
        InfoText.decimal(Math.max(0, slowMicros.getMax()) / 1e3, 2));
    out.add("slowlog_commands_time_ms_sum", InfoText.decimal(slowMicros.getSum() / 1e3, 2));
  }

  void resetStatistics() {
    slowMicros = new LongSummaryStatistics();
  }

  private List<String> abridge(List<byte[]> args) {
    int maxCount = engine.settings().get(Directives.SLOWLOG_ENTRY_MAX_ARGC).intValue();
    long maxBytes = engine.settings().get(Directives.SLOWLOG_ENTRY_MAX_STRING_LEN);
    int shown = args.size() > maxCount ? maxCount - 1 : args.size();
    List<String> texts = new ArrayList<>();
    for (byte[] arg : args.subList(0, shown)) {
      texts.add(
          arg.length <= maxBytes
              ? Bytes.text(arg)
              : Bytes.text(Arrays.copyOf(arg, (int) maxBytes))
                  + "... ("
                  + (arg.length - maxBytes)
                  + " more bytes)");
    }
    if (shown < args.size()) {
      texts.add("... (" + (args.size() - shown) + " more arguments)");
    }
    return texts;
  }

  private void get(Call call) {
    if (call.count() > 3) {
      throw Names.unknownSubcommand(call);
    }
    long wanted =
        call.count() == 2
            ? DEFAULT_COUNT
            : call.longArg(2, -1, "ERR count should be greater than or equal to -1");
    int count = wanted < 0 ? entries.size() : (int) Math.min(wanted, entries.size());
    call.reply().array(count);
    entries.newestFirst().limit(count).forEach(entry -> write(call.reply(), entry));
  }

  private static void write(ReplySink reply, Entry entry) {
    reply.array(6);
    reply.integer(entry.id());
    reply.integer(entry.unixSeconds());
    reply.integer(entry.micros());
    reply.array(entry.args().size());
    entry.args().forEach(reply::bulk);
    reply.bulk(entry.address());
    reply.bulk(entry.name());
  }
}
