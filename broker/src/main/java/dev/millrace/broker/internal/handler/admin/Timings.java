package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.CommandStats;
import dev.millrace.broker.internal.stats.Stopwatch;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Gives each measured duration to the statistics, the slow log and the latency monitor. */
final class Timings implements Stopwatch.Listener {
  /** A constant-time command could reach a threshold below this, so then every call is timed. */
  private static final long SAMPLING_THRESHOLD_MICROS = 1000;

  private static final long NEVER = Long.MAX_VALUE;

  private final Engine engine;
  private final SlowLog slowLog;
  private final LatencyCommands latency;
  private @Nullable Histogram[] histograms = {};
  private long[] totalNanos = {};
  private long slowNanos;
  private long spikeNanos;
  private boolean tracksLatency;

  Timings(Engine engine) {
    this.engine = engine;
    slowLog = new SlowLog(engine);
    latency = new LatencyCommands(engine, this::histogram);
  }

  void install() {
    slowLog.install();
    latency.install();
  }

  void start() {
    engine.stopwatch().listen(this);
    applySettings();
  }

  void applySettings() {
    Settings settings = engine.settings();
    long slowMicros = settings.get(Directives.SLOWLOG_LOG_SLOWER_THAN);
    long spikeMillis = settings.get(Directives.LATENCY_MONITOR_THRESHOLD);
    slowNanos = slowMicros < 0 ? NEVER : MICROSECONDS.toNanos(slowMicros);
    spikeNanos = spikeMillis == 0 ? NEVER : MILLISECONDS.toNanos(spikeMillis);
    tracksLatency = settings.get(Directives.LATENCY_TRACKING);
    engine
        .stopwatch()
        .timeEveryCall(
            spikeNanos != NEVER || slowNanos < MICROSECONDS.toNanos(SAMPLING_THRESHOLD_MICROS));
  }

  void writeSlowCommands(InfoText out) {
    slowLog.writeInfo(out);
  }

  void reset() {
    slowLog.resetStatistics();
    histograms = new Histogram[CommandTable.CAPACITY];
    totalNanos = new long[histograms.length];
  }

  @Override
  public void timed(Call call, long nanos, int weight) {
    CommandSpec spec = call.spec();
    if (nanos >= spikeNanos) {
      latency.add(spec.has(Flag.FAST) ? "fast-command" : "command", NANOSECONDS.toMillis(nanos));
    }
    if (call.session().is(Session.Mode.UNCOUNTED)) {
      return;
    }
    if (totalNanos.length == 0) {
      reset();
    }
    totalNanos[spec.id()] += nanos * weight;
    if (tracksLatency) {
      Histogram histogram = histograms[spec.id()];
      if (histogram == null) {
        histogram = new Histogram();
        histograms[spec.id()] = histogram;
      }
      histogram.add(nanos, weight);
    }
    if (nanos >= slowNanos && !spec.has(Flag.SKIP_SLOWLOG)) {
      slowLog.add(call, NANOSECONDS.toMicros(nanos));
    }
  }

  void writeCommandStats(InfoText out) {
    CommandStats stats = engine.stats();
    for (CommandSpec spec : engine.commands().all()) {
      long calls = stats.calls(spec);
      if (calls + stats.rejections(spec) + stats.failures(spec) > 0) {
        long micros = totalNanos.length == 0 ? 0 : NANOSECONDS.toMicros(totalNanos[spec.id()]);
        out.add(
            "cmdstat_" + spec.name(),
            String.format(
                Locale.ROOT,
                "calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
                calls,
                micros,
                (double) micros / Math.max(1, calls),
                stats.rejections(spec),
                stats.failures(spec)));
      }
    }
  }

  void writePercentiles(InfoText out) {
    List<String> percents = engine.settings().get(Directives.LATENCY_PERCENTILES);
    for (CommandSpec spec : engine.commands().all()) {
      Histogram histogram = histogram(spec);
      if (histogram != null && tracksLatency && !percents.isEmpty()) {
        StringJoiner fields = new StringJoiner(",");
        for (String percent : percents) {
          double micros = histogram.percentileNanos(Double.parseDouble(percent)) / 1000.0;
          fields.add("p" + percent + "=" + InfoText.decimal(micros, 3));
        }
        out.add("latency_percentiles_usec_" + spec.name(), fields);
      }
    }
  }

  private @Nullable Histogram histogram(CommandSpec spec) {
    return histograms.length == 0 ? null : histograms[spec.id()];
  }
}
