package dev.millrace.client;

import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.longs;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.broker.Broker;
import dev.millrace.client.transport.InProcessTransport;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterProperty;

/** What is added arrives equal. */
class PayloadRoundTripTest {
  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes({
    @JsonSubTypes.Type(Times.class),
    @JsonSubTypes.Type(Others.class),
    @JsonSubTypes.Type(Loose.class)
  })
  sealed interface Note {}

  record Times(OffsetDateTime offset, ZonedDateTime zoned, Map<ZonedDateTime, OffsetTime> byTime)
      implements Note {}

  record Others(Period period, YearMonth month, ZoneId zone, OptionalLong count) implements Note {}

  record Loose(Object anything) implements Note {}

  record Moments(
      Instant instant,
      LocalDate date,
      LocalTime time,
      LocalDateTime local,
      OffsetDateTime offset,
      ZonedDateTime zoned,
      Duration duration,
      DayOfWeek day) {}

  record Numbers(long whole, Double real, float single, BigInteger big, BigDecimal decimal) {}

  /** Only the first add of this type is read back, so this property must vouch for the rest. */
  record Plain(Moments moments, List<Numbers> numbers, Optional<String> text, Set<UUID> ids) {}

  private final Broker broker = Broker.inMemory();
  private final JobClient client = JobClient.on(new InProcessTransport(broker));
  private final JobQueue<Plain> plain = client.queue("plain", Plain.class);
  private final JobQueue<List<Note>> notes = client.queue("notes", new TypeReference<>() {});
  private final JobQueue<Object> untyped = client.queue("untyped", Object.class);

  @AfterProperty
  void close() {
    client.close();
    broker.close();
  }

  @Property(seed = "1", tries = 300)
  void plainRecords(@ForAll("plain") Plain payload) {
    assertArrives(plain, payload);
  }

  @Property(seed = "1", tries = 200)
  void listsOfSubtypes(@ForAll("notes") List<Note> payload) {
    assertArrives(notes, payload);
  }

  @Property(seed = "1", tries = 300)
  void jsonValuesOnAQueueOfObject(@ForAll("json") Object payload) {
    assertArrives(untyped, payload);
  }

  private static <T> void assertArrives(JobQueue<T> queue, T payload) {
    assertThat(queue.get(queue.add(payload)).orElseThrow().payload()).isEqualTo(payload);
  }

  @Provide
  Arbitrary<Plain> plain() {
    Arbitrary<Moments> moments =
        Combinators.combine(zoned(), longs(), integers().between(0, 999_999_999))
            .as(
                (at, seconds, nanos) ->
                    new Moments(
                        at.toInstant(),
                        at.toLocalDate(),
                        at.toLocalTime(),
                        at.toLocalDateTime(),
                        at.toOffsetDateTime(),
                        at,
                        Duration.ofSeconds(seconds / 2, nanos),
                        at.getDayOfWeek()));
    Arbitrary<Numbers> numbers =
        Combinators.combine(longs(), integers().between(0, 1200), integers())
            .as(
                (bits, digits, scale) -> {
                  BigInteger big = BigInteger.TEN.pow(digits).multiply(BigInteger.valueOf(bits));
                  return new Numbers(
                      bits,
                      Double.longBitsToDouble(bits),
                      Float.intBitsToFloat(bits.intValue()),
                      big,
                      new BigDecimal(big, scale / 2));
                });
    return Combinators.combine(
            moments,
            numbers.list().ofMaxSize(2),
            text().optional(),
            longs().map(bits -> new UUID(bits, ~bits)).set().ofMaxSize(2))
        .as(Plain::new);
  }

  @Provide
  Arbitrary<List<Note>> notes() {
    Arbitrary<Note> times =
        zoned()
            .map(
                at ->
                    new Times(
                        at.toOffsetDateTime(),
                        at,
                        Map.of(at, at.toOffsetDateTime().toOffsetTime())));
    Arbitrary<Note> others =
        Combinators.combine(integers().between(-9999, 9999), zones())
            .as(
                (n, zone) ->
                    new Others(
                        Period.of(n, -n, 1),
                        YearMonth.of(Math.abs(n), 2),
                        zone,
                        n < 0 ? OptionalLong.empty() : OptionalLong.of(n)));
    return Arbitraries.<Note>oneOf(times, others, json().map(Loose::new)).list().ofMaxSize(3);
  }

  @Provide
  Arbitrary<Object> json() {
    Arbitrary<Object> scalars =
        Arbitraries.oneOf(
            text(),
            Arbitraries.of("hello", "123", "null", "{}", "\"quoted\"", true, Long.MAX_VALUE, -0.0),
            integers(),
            longs().map(Double::longBitsToDouble).filter(Double::isFinite),
            longs().greaterOrEqual(1).map(n -> BigInteger.valueOf(n).shiftLeft(64)),
            longs().greaterOrEqual(1).map(n -> new BigDecimal(n + ".00000000000000000010")));
    Arbitrary<String> names = Arbitraries.strings().withChars("aé\"\0").ofMaxLength(4);
    return Arbitraries.recursive(
        () -> scalars,
        inner ->
            Arbitraries.oneOf(
                inner, inner.list().ofMaxSize(3), Arbitraries.maps(names, inner).ofMaxSize(3)),
        2);
  }

  /** Halves of surrogate pairs included. */
  private static Arbitrary<String> text() {
    return integers()
        .between(0, Character.MAX_CODE_POINT)
        .edgeCases(edges -> edges.add(0xD800, 0xDC00, 0xFEFF))
        .map(Character::toString)
        .list()
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  /** Any year, and often an hour that the end of summer time repeats. */
  private static Arbitrary<ZonedDateTime> zoned() {
    Arbitrary<Long> seconds =
        Arbitraries.oneOf(
            longs().between(0, 4_000_000_000L),
            longs().between(-30_000_000_000_000_000L, 30_000_000_000_000_000L));
    Arbitrary<ZonedDateTime> any =
        Combinators.combine(seconds, integers().between(0, 999_999_999), zones())
            .as((second, nanos, zone) -> Instant.ofEpochSecond(second, nanos).atZone(zone));
    ZonedDateTime repeated = ZonedDateTime.parse("2030-10-27T02:30+02:00[Europe/Paris]");
    return Arbitraries.oneOf(
        any, any, any, Arbitraries.of(repeated, repeated.withLaterOffsetAtOverlap()));
  }

  private static Arbitrary<ZoneId> zones() {
    return Arbitraries.oneOf(
        Arbitraries.of(new TreeSet<>(ZoneId.getAvailableZoneIds())).map(ZoneId::of),
        Arbitraries.of("UTC", "GMT", "Z", "UTC+03:00").map(ZoneId::of),
        integers().between(-64_800, 64_800).map(ZoneOffset::ofTotalSeconds));
  }
}
