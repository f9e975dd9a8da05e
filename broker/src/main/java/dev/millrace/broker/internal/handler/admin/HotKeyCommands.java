package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.admin.HotKeySurvey.Metric;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** {@code HOTKEYS}. */
final class HotKeyCommands {
  private static final int DEFAULT_KEYS = 10;
  private static final int MAX_KEYS = 64;
  private static final int MAX_SECONDS = 1_000_000;

  private final Engine engine;
  private @Nullable HotKeySurvey survey;

  private HotKeyCommands(Engine engine) {
    this.engine = engine;
  }

  static HotKeyCommands install(Engine engine) {
    HotKeyCommands commands = new HotKeyCommands(engine);
    Declaration hotKeys =
        engine
            .commands()
            .family(Group.SERVER)
            .container("HOTKEYS")
            .summary("Finds the keys that take the most time or traffic.");
    hotKeys
        .subcommand("START", -2, commands::start)
        .syntax(
            "METRICS (count:int [CPU] [NET]) [COUNT k:int] [DURATION seconds:int] [SAMPLE ratio:int]")
        .summary("Begins to measure each key's share of time and traffic.")
        .flags(ADMIN, NOSCRIPT);
    hotKeys
        .subcommand("STOP", 2, commands::stop)
        .summary("Ends the measuring, and keeps its results.")
        .flags(ADMIN, NOSCRIPT);
    hotKeys
        .subcommand("GET", 2, commands::get)
        .summary("Gives the totals and the busiest keys.")
        .flags(ADMIN, NOSCRIPT);
    hotKeys
        .subcommand("RESET", 2, commands::reset)
        .summary("Drops the results.")
        .flags(ADMIN, NOSCRIPT);
    return commands;
  }

  /** As on Redis, the section is empty until a survey has begun. */
  void writeInfo(InfoText out) {
    if (survey != null) {
      out.addFlag("hotkeys-tracking-active", survey.isActive());
    }
  }

  private void start(Call call) {
    if (survey != null && survey.isActive()) {
      throw new ErrorReply("ERR hotkey tracking session already in progress");
    }
    if (call.count() < 4 || !call.is(2, "METRICS")) {
      throw new ErrorReply("ERR METRICS parameter is required");
    }
    int position = 4 + upTo(call, 3, 2, "METRICS count must be > 0 and <= 2");
    Set<Metric> metrics = metrics(call, position);
    int keys = DEFAULT_KEYS;
    int sampleRatio = 1;
    Duration duration = null;
    for (; position < call.count(); position += 2) {
      int value = position + 1;
      if (call.is(position, "COUNT", 1)) {
        keys = upTo(call, value, MAX_KEYS, "COUNT must be between 1 and " + MAX_KEYS);
      } else if (call.is(position, "DURATION", 1)) {
        String error = "DURATION must be between 1 and " + MAX_SECONDS;
        duration = Duration.ofSeconds(upTo(call, value, MAX_SECONDS, error));
      } else if (call.is(position, "SAMPLE", 1)) {
        sampleRatio = upTo(call, value, Integer.MAX_VALUE, "SAMPLE ratio must be positive");
      } else if (call.is(position, "SLOTS", 1)) {
        throw new ErrorReply(
            call.isCluster()
                ? "ERR Millrace cannot limit hotkey tracking to SLOTS"
                : "ERR SLOTS parameter cannot be used in non-cluster mode");
      } else {
        throw ErrorReply.syntax();
      }
    }
    survey = new HotKeySurvey(engine, metrics, keys, sampleRatio, duration);
    engine.dispatcher().addObserver(survey);
    call.reply().ok();
  }

  private static Set<Metric> metrics(Call call, int end) {
    if (end > call.count()) {
      throw new ErrorReply("ERR METRICS count does not match number of metric types provided");
    }
    Set<Metric> metrics = EnumSet.noneOf(Metric.class);
    for (int position = 4; position < end; position++) {
      Metric metric = call.keyword(position, Metric.values());
      if (metric != null && !metrics.add(metric)) {
        throw new ErrorReply("ERR METRICS " + metric + " defined more than once!");
      }
    }
    if (metrics.isEmpty()) {
      throw new ErrorReply("ERR METRICS no valid metrics passed. Supported: CPU|NET");
    }
    return metrics;
  }

  private static int upTo(Call call, int position, int max, String error) {
    long value = call.longArg(position, 1, "ERR " + error);
    if (value > max) {
      throw new ErrorReply("ERR " + error);
    }
    return (int) value;
  }

  private void stop(Call call) {
    if (survey != null && survey.isActive()) {
      survey.stop();
      call.reply().ok();
    } else {
      call.reply().nullBulk();
    }
  }

  private void get(Call call) {
    if (survey == null) {
      call.reply().nullBulk();
    } else {
      call.reply().array(1);
      survey.writeTo(call.reply());
    }
  }

  private void reset(Call call) {
    if (survey != null && survey.isActive()) {
      throw new ErrorReply("ERR hotkey tracking session in progress, stop tracking first");
    }
    survey = null;
    call.reply().ok();
  }
}
