package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code LATENCY}: the spikes that passed {@code latency-monitor-threshold}, and histograms. */
final class LatencyCommands {
  private static final int MAX_SPIKES = 160;
  private static final int GRAPH_WIDTH = 60;

  private final Engine engine;
  private final Function<CommandSpec, @Nullable Histogram> histograms;
  private final Map<String, Event> events = new TreeMap<>();

  private static final class Event {
    /** The worst duration in each second that had a spike, by Unix time. */
    final TreeMap<Long, Long> millisBySecond = new TreeMap<>();

    long worstMillis;
  }

  LatencyCommands(Engine engine, Function<CommandSpec, @Nullable Histogram> histograms) {
    this.engine = engine;
    this.histograms = histograms;
  }

  void install() {
    Declaration latency =
        engine
            .commands()
            .family(Group.SERVER)
            .container("LATENCY")
            .summary("Shows how long commands take.");
    List.of(
            latency
                .subcommand("LATEST", 2, this::latest)
                .summary("Gives each event's latest and worst spike."),
            latency
                .subcommand("HISTORY", 3, this::history)
                .syntax("event")
                .summary("Gives an event's spikes."),
            latency
                .subcommand("GRAPH", 3, this::graph)
                .syntax("event")
                .summary("Draws an event's spikes."),
            latency.subcommand("DOCTOR", 2, this::doctor).summary("Sums up the spikes in words."),
            latency
                .subcommand("RESET", -2, this::reset)
                .syntax("[event...]")
                .summary("Forgets the spikes of some events, or of all."),
            latency
                .subcommand("HISTOGRAM", -2, this::histogram)
                .syntax("[command...]")
                .summary("Gives the spread of each command's durations."))
        .forEach(declaration -> declaration.flags(AdminCommands.OPERATOR));
  }

  void add(String name, long millis) {
    Event event = events.computeIfAbsent(name, unused -> new Event());
    event.worstMillis = Math.max(event.worstMillis, millis);
    event.millisBySecond.merge(
        MILLISECONDS.toSeconds(engine.clock().wallMillis()), millis, Math::max);
    if (event.millisBySecond.size() > MAX_SPIKES) {
      event.millisBySecond.pollFirstEntry();
    }
  }

  private void latest(Call call) {
    ReplySink reply = call.reply();
    reply.array(events.size());
    events.forEach(
        (name, event) -> {
          reply.array(4);
          reply.bulk(name);
          reply.integer(event.millisBySecond.lastKey());
          reply.integer(event.millisBySecond.lastEntry().getValue());
          reply.integer(event.worstMillis);
        });
  }

  private void history(Call call) {
    Map<Long, Long> spikes = events.getOrDefault(call.text(2), new Event()).millisBySecond;
    call.reply().array(spikes.size());
    spikes.forEach(
        (second, millis) -> {
          call.reply().array(2);
          call.reply().integer(second);
          call.reply().integer(millis);
        });
  }

  private void graph(Call call) {
    Event event = events.get(call.text(2));
    if (event == null) {
      throw new ErrorReply(
          "ERR No samples available for event '" + Bytes.excerpt(call.arg(2)) + "'");
    }
    long nowSeconds = MILLISECONDS.toSeconds(call.nowMillis());
    StringBuilder text = new StringBuilder(summary(call.text(2), event));
    event.millisBySecond.forEach(
        (second, millis) -> {
          String bar = "#".repeat((int) Math.max(1, millis * GRAPH_WIDTH / event.worstMillis));
          text.append(String.format(Locale.ROOT, "%7d s ago %6d ms ", nowSeconds - second, millis))
              .append(bar)
              .append('\n');
        });
    Names.writeText(call.reply(), text.toString());
  }

  private void doctor(Call call) {
    StringBuilder text = new StringBuilder();
    events.forEach((name, event) -> text.append(summary(name, event)));
    if (!events.isEmpty()) {
      text.append("SLOWLOG GET names the commands. A garbage collection also counts as a spike.\n");
    } else if (engine.settings().get(Directives.LATENCY_MONITOR_THRESHOLD) == 0) {
      text.append("Nothing is recorded until latency-monitor-threshold is set.\n");
    } else {
      text.append("No command has reached latency-monitor-threshold.\n");
    }
    Names.writeText(call.reply(), text.toString());
  }

  private static String summary(String name, Event event) {
    Collection<Long> millis = event.millisBySecond.values();
    return name
        + " - high "
        + Collections.max(millis)
        + " ms, low "
        + Collections.min(millis)
        + " ms (all time high "
        + event.worstMillis
        + " ms)\n";
  }

  private void reset(Call call) {
    int before = events.size();
    if (call.count() == 2) {
      events.clear();
    }
    call.argsFrom(2).forEach(name -> events.remove(Bytes.text(name)));
    call.reply().integer(before - events.size());
  }

  private void histogram(Call call) {
    List<CommandSpec> specs =
        new ArrayList<>(call.count() == 2 ? engine.commands().all() : List.of());
    for (byte[] name : call.argsFrom(2)) {
      CommandSpec spec = CommandCommands.named(engine.commands(), name);
      if (spec != null) {
        specs.add(spec);
        specs.addAll(spec.subcommands());
      }
    }
    Map<String, Histogram> found = new LinkedHashMap<>();
    specs.forEach(spec -> found.computeIfAbsent(spec.name(), unused -> histograms.apply(spec)));
    call.reply().map(found.size());
    found.forEach((name, histogram) -> writeHistogram(call.reply(), name, histogram));
  }

  private static void writeHistogram(ReplySink reply, String name, Histogram histogram) {
    Map<Long, Long> cumulative = histogram.cumulativeByMicros();
    reply.bulk(name);
    reply.map(2);
    Names.writeField(reply, "calls", histogram.total());
    reply.bulk("histogram_usec");
    reply.map(cumulative.size());
    cumulative.forEach(
        (micros, calls) -> {
          reply.integer(micros);
          reply.integer(calls);
        });
  }
}
