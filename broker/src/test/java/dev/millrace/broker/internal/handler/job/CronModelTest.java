package dev.millrace.broker.internal.handler.job;

import static java.time.temporal.TemporalAdjusters.dayOfWeekInMonth;
import static java.time.temporal.TemporalAdjusters.lastInMonth;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.time.ManualClock;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Generates each expression together with its meaning, and looks for ticks minute by minute. */
class CronModelTest {
  private static final Instant EPOCH = Instant.parse("2005-01-01T00:00:00Z");
  private static final Duration HORIZON = Duration.ofDays(35);

  /** They change by 30 minutes, by two hours, at midnight, and by a whole day. */
  private static final List<String> ZONES =
      List.of(
          "America/New_York",
          "Europe/London",
          "Australia/Lord_Howe",
          "Antarctica/Troll",
          "America/Sao_Paulo",
          "America/Havana",
          "Pacific/Chatham",
          "Pacific/Apia");

  private record Field<T>(String text, Predicate<T> matches) {
    boolean isStar() {
      return List.of("*", "?", "*/1").contains(text);
    }
  }

  private record Model(
      Field<Integer> second,
      Field<Integer> minute,
      Field<Integer> hour,
      Field<LocalDate> day,
      Field<Integer> month,
      Field<LocalDate> weekday) {
    String text() {
      return String.join(
          " ", second.text, minute.text, hour.text, day.text, month.text, weekday.text);
    }

    /** The first tick in this second or later, or the end of the horizon. */
    Instant firstTick(Instant from, ZoneId zone) {
      boolean everyHour = IntStream.range(0, 24).boxed().allMatch(hour.matches);
      Instant end = from.plus(HORIZON);
      Instant now = from.minusSeconds(from.getEpochSecond() % 60);
      LocalDateTime unseen = LocalDateTime.ofInstant(now.minus(Duration.ofHours(3)), zone);
      for (now = now.minus(Duration.ofHours(3)); now.isBefore(end); now = now.plusSeconds(60)) {
        LocalDateTime local = LocalDateTime.ofInstant(now, zone);
        boolean isNew = !local.isBefore(unseen);
        for (; !unseen.isAfter(local); unseen = unseen.plusMinutes(1)) {
          if (!everyHour && unseen.isBefore(local) && matches(unseen) && !now.isBefore(from)) {
            return now;
          }
        }
        if ((everyHour || isNew) && matches(local)) {
          for (int i = 0; i < 60; i++) {
            if (second.matches.test(i) && !now.plusSeconds(i).isBefore(from)) {
              return earlier(now.plusSeconds(i), end);
            }
          }
        }
      }
      return end;
    }

    private boolean matches(LocalDateTime local) {
      if (!minute.matches.test(local.getMinute())
          || !hour.matches.test(local.getHour())
          || !month.matches.test(local.getMonthValue())) {
        return false;
      }
      boolean byDay = day.matches.test(local.toLocalDate());
      boolean byWeekday = weekday.matches.test(local.toLocalDate());
      return (day.isStar() || weekday.isStar()) ? (byDay && byWeekday) : (byDay || byWeekday);
    }
  }

  @Property(tries = 30, seed = "1")
  void ticksAreThoseOfTheModel(@ForAll long seed) {
    Random random = new Random(seed);
    try (Broker broker = Broker.builder().clock(new ManualClock(EPOCH)).build()) {
      for (int i = 0; i < 20; i++) {
        Model model = model(random);
        ZoneId zone = ZoneId.of(ZONES.get(random.nextInt(ZONES.size())));
        ZoneOffsetTransition change =
            zone.getRules().nextTransition(EPOCH.plus(Duration.ofDays(random.nextInt(50, 4000))));
        Instant from = change.getInstant().plusSeconds(random.nextInt(-6000, 3000));
        for (int tick = 0; tick < 4; tick++) {
          Instant expected = model.firstTick(from, zone);
          Instant end = from.plus(HORIZON);
          assertThat(earlier(firstTick(broker, model.text(), zone, from), end))
              .as("%s in %s from %s", model.text(), zone, from)
              .isEqualTo(expected);
          if (expected.equals(end)) {
            break;
          }
          from = expected.plusSeconds(1);
        }
      }
    }
  }

  @Property(tries = 20, seed = "1")
  void aDamagedExpressionIsRefusedOrTicks(@ForAll long seed) {
    Random random = new Random(seed);
    String characters = "0123456789*?,-/#LHW()@|+ \t\r\n\0ßÿSUN";
    try (Broker broker = Broker.builder().clock(new ManualClock(EPOCH)).build()) {
      for (int i = 0; i < 300; i++) {
        StringBuilder text = new StringBuilder(model(random).text());
        for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
          int at = random.nextInt(text.length());
          int pick = random.nextInt(characters.length());
          text.replace(at, at + random.nextInt(2), characters.substring(pick, pick + 1));
        }
        try {
          assertThat(
                  broker
                      .call("SCHEDULE.SET", "q", "s", "CRON", text.toString(), "JOB", "x")
                      .asLong())
              .isGreaterThan(EPOCH.toEpochMilli());
        } catch (BrokerException e) {
          assertThat(e).as(text.toString()).hasMessageFindingMatch("^ERR \\w+ cron expression");
        }
      }
    }
  }

  private static Instant firstTick(Broker broker, String cron, ZoneId zone, Instant from) {
    try {
      return Instant.ofEpochMilli(
          broker
              .call(
                  "SCHEDULE.SET",
                  "q",
                  "s",
                  "CRON",
                  cron,
                  "TZ",
                  zone.getId(),
                  "START",
                  from.toEpochMilli(),
                  "JOB",
                  "x")
              .asLong());
    } catch (BrokerException e) {
      assertThat(e).hasMessage("ERR the cron expression matches no date");
      return Instant.MAX;
    }
  }

  private static Instant earlier(Instant first, Instant second) {
    return first.isBefore(second) ? first : second;
  }

  private static Model model(Random random) {
    IntFunction<String> monthName = number -> Month.of(number).name().substring(0, 3);
    return new Model(
        list(random, 1, () -> item(random, 0, 59, String::valueOf)),
        list(random, 1, () -> item(random, 0, 59, String::valueOf)),
        list(random, 2, () -> item(random, 0, 23, String::valueOf)),
        list(random, 6, () -> dayItem(random)),
        list(
            random,
            8,
            () -> item(random, 1, 12, random.nextBoolean() ? monthName : String::valueOf)),
        list(random, 6, () -> weekdayItem(random)));
  }

  private static <T> Field<T> list(Random random, int starsInTen, Supplier<Field<T>> items) {
    if (random.nextInt(10) < starsInTen) {
      return new Field<>(random.nextBoolean() ? "*" : "?", value -> true);
    }
    Field<T> list = items.get();
    while (random.nextBoolean()) {
      Field<T> item = items.get();
      list = new Field<>(list.text + "," + item.text, list.matches.or(item.matches));
    }
    return list;
  }

  private static Field<Integer> item(Random random, int min, int max, IntFunction<String> name) {
    // Clocks change in the small hours.
    int from = random.nextInt(min, random.nextBoolean() ? max + 1 : min + 4);
    int to = random.nextInt(from, max + 1);
    int step = random.nextInt(1, random.nextBoolean() ? 4 : max + 3);
    String range = name.apply(from) + "-" + name.apply(to);
    return switch (random.nextInt(7)) {
      case 0 -> new Field<>("*/" + step, n -> (n - min) % step == 0);
      case 1 ->
          new Field<>(name.apply(from) + "/" + step, n -> n >= from && (n - from) % step == 0);
      case 2 -> new Field<>(range, n -> n >= from && n <= to);
      case 3 ->
          new Field<>(range + "/" + step, n -> n >= from && n <= to && (n - from) % step == 0);
      default -> new Field<>(name.apply(from), n -> n == from);
    };
  }

  private static Field<LocalDate> dayItem(Random random) {
    int days = random.nextInt(1, 32);
    Field<Integer> plain = item(random, 1, 31, String::valueOf);
    return switch (random.nextInt(6)) {
      case 0 -> new Field<>("L", date -> date.plusDays(1).getDayOfMonth() == 1);
      case 1 ->
          new Field<>("L-" + days, date -> date.getDayOfMonth() + days == date.lengthOfMonth());
      case 2 -> new Field<>(days + "-L", date -> date.getDayOfMonth() >= days);
      default -> new Field<>(plain.text, date -> plain.matches.test(date.getDayOfMonth()));
    };
  }

  private static Field<LocalDate> weekdayItem(Random random) {
    DayOfWeek day = DayOfWeek.of(random.nextInt(1, 8));
    String name = random.nextBoolean() ? day.name().substring(0, 3) : "" + day.getValue();
    int week = random.nextInt(1, 6);
    Field<Integer> plain = item(random, 0, 7, String::valueOf);
    return switch (random.nextInt(5)) {
      case 0 -> new Field<>(name, date -> date.getDayOfWeek() == day);
      case 1 -> new Field<>(name + "L", date -> date.equals(date.with(lastInMonth(day))));
      case 2 ->
          new Field<>(
              name + "#" + week, date -> date.equals(date.with(dayOfWeekInMonth(week, day))));
      default ->
          new Field<>(
              plain.text,
              date -> {
                int number = date.getDayOfWeek().getValue();
                return plain.matches.test(number) || plain.matches.test(number % 7);
              });
    };
  }
}
