package dev.millrace.client;

import dev.millrace.client.transport.Request;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** When a schedule ticks. Each method gives a changed copy. */
public final class Schedule {
  private final Consumer<Request> rule;
  private final @Nullable Instant start;
  private final @Nullable Instant end;
  private final OptionalLong limit;

  private Schedule(
      Consumer<Request> rule, @Nullable Instant start, @Nullable Instant end, OptionalLong limit) {
    this.rule = rule;
    this.start = start;
    this.end = end;
    this.limit = limit;
  }

  public static Schedule every(Duration period) {
    return new Schedule(out -> out.add("EVERY").add(period), null, null, OptionalLong.empty());
  }

  /** Five fields, six with seconds first, or a macro such as {@code @daily}, read in this zone. */
  public static Schedule cron(String expression, ZoneId zone) {
    return new Schedule(
        out -> out.add("CRON").add(expression).add("TZ").add(zone.getId()),
        null,
        null,
        OptionalLong.empty());
  }

  public Schedule startingAt(Instant time) {
    return new Schedule(rule, time, end, limit);
  }

  public Schedule endingAt(Instant time) {
    return new Schedule(rule, start, time, limit);
  }

  /** Ends after this many ticks. */
  public Schedule times(long ticks) {
    return new Schedule(rule, start, end, OptionalLong.of(ticks));
  }

  void writeTo(Request request) {
    rule.accept(request);
    if (start != null) {
      request.add("START").add(start);
    }
    if (end != null) {
      request.add("END").add(end);
    }
    limit.ifPresent(ticks -> request.add("LIMIT").add(ticks));
  }
}
