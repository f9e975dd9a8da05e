package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.transport.InProcessTransport;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Calendar;
import java.util.Collections;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No part of a payload is lost in silence: it arrives, or the add is refused. */
@SuppressWarnings("JavaUtilDate")
class PayloadLossTest {
  private static final Instant AT = Instant.parse("2030-06-01T00:30:00.123456789Z");

  static class Animal {
    public String name = "Rex";
  }

  static final class Dog extends Animal {
    public int tricks = 3;
  }

  record Owner(Animal pet) {}

  record Box<T>(T content) {}

  /** Jackson writes "paid", and finds nowhere to put it. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  @JsonInclude(JsonInclude.Include.NON_NULL)
  static final class Invoice {
    private boolean isPaid;

    public boolean isPaid() {
      return isPaid;
    }
  }

  static final class Basket {
    public String owner = "Ann";
    @Nullable List<String> items;
    transient int views;

    public long getCheckedAt() {
      return System.nanoTime();
    }
  }

  @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
  static final class Tailored {
    public @Nullable Tailored next;
    @JsonIgnore public String secret = "";
    @JsonIgnore public List<String> lazy = List.of();

    @JsonFormat(pattern = "yyyy-MM-dd")
    public Timestamp day = Timestamp.from(AT);
  }

  @JsonDeserialize(as = Letter.class)
  interface Mail {}

  record Letter(String text) implements Mail {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.DEDUCTION)
  @JsonSubTypes(@JsonSubTypes.Type(Circle.class))
  interface Shape {}

  record Circle(int radius) implements Shape {}

  record Row(Timestamp stamp, java.sql.Date day, Calendar calendar, GregorianCalendar gregorian) {}

  @AutoClose final Rig rig = new Rig(Rig.Way.IN_PROCESS);

  @Test
  void aSubclassIsRefusedWhereverItIs() {
    Dog dog = new Dog();
    assertCutDown(dog, new TypeReference<Animal>() {}, "");
    assertCutDown(new Owner(dog), new TypeReference<>() {}, "at payload.pet, ");
    assertCutDown(
        List.of(new Animal(), dog), new TypeReference<List<Animal>>() {}, "at payload[1], ");
    assertCutDown(new Animal[] {dog}, new TypeReference<Animal[]>() {}, "at payload[0], ");
    assertCutDown(Set.of(new Owner(dog)), new TypeReference<>() {}, "at payload[0].pet, ");
    assertCutDown(Map.of("a", dog), new TypeReference<Map<String, Animal>>() {}, "at payload[0], ");
    assertCutDown(
        new Box<>(Optional.of(dog)),
        new TypeReference<Box<Optional<Animal>>>() {},
        "at payload.content[0], ");
    assertThat(rig.client.queueNames()).isEmpty();
  }

  @Test
  void aSubclassIsRefusedWithAUsersMapperToo() {
    ObjectMapper mapper = new ObjectMapper();
    try (JobClient client = JobClient.on(new InProcessTransport(rig.broker), mapper)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> client.queue("q", Owner.class).add(new Owner(new Animal() {})))
          .withMessageStartingWith("at payload.pet, a ");
    }
  }

  @Test
  void aSubtypeThatIsFoundWithoutATypeIdKeepsItsFields() {
    Letter letter = new Letter("hello");
    assertThat(sent(letter, new TypeReference<Mail>() {})).isEqualTo(letter);
    assertThat(sent(List.of(letter), new TypeReference<List<Mail>>() {})).containsExactly(letter);
    assertThat(sent(Optional.of(letter), new TypeReference<Optional<Mail>>() {})).contains(letter);
    assertThat(sent(new Box<>(letter), new TypeReference<Box<Mail>>() {}).content())
        .isEqualTo(letter);
    assertThat(sent(new Circle(3), new TypeReference<Shape>() {})).isEqualTo(new Circle(3));
  }

  @Test
  void aFieldThatJacksonCannotSeeOrSetIsRefused() {
    Invoice invoice = new Invoice();
    invoice.isPaid = true;
    assertRefused(invoice, new TypeReference<>() {}, "at payload.isPaid, ", "a setter");
    Basket basket = new Basket();
    basket.items = List.of("apple");
    assertRefused(basket, new TypeReference<>() {}, "at payload.items, ", "a getter");
  }

  @Test
  void whatIsLeftOutOnPurposeIsNoLoss() {
    Basket basket = new Basket();
    basket.views = 7;
    assertThat(sent(basket, new TypeReference<>() {}).views).isZero();

    Tailored ring = new Tailored();
    ring.next = ring;
    ring.secret = "hush";
    ring.lazy = Collections.nCopies(Integer.MAX_VALUE, "too many to load");
    Tailored copy = sent(ring, new TypeReference<>() {});
    assertThat(copy.next).isSameAs(copy);
    assertThat(copy.secret).isEmpty();
    assertThat(copy.day.toInstant()).isEqualTo("2030-06-01T00:00:00Z");

    assertThat(sent(new Box<Object>(new Dog()), new TypeReference<>() {}).content())
        .isEqualTo(Map.of("name", "Rex", "tricks", 3));
  }

  @Test
  void aSetKeepsItsOrderUnlessItsClassHasNone() {
    HashSet<Animal> animals = new LinkedHashSet<>();
    IntStream.range(0, 50).forEach(n -> animals.add(new Animal()));
    animals.forEach(animal -> animal.name = "number " + animal.hashCode());
    assertThat(sent(animals, new TypeReference<Set<Animal>>() {}))
        .usingRecursiveFieldByFieldElementComparator()
        .containsExactlyElementsOf(animals);
    assertThat(sent(animals, new TypeReference<HashSet<Animal>>() {}))
        .usingRecursiveFieldByFieldElementComparator()
        .containsExactlyInAnyOrderElementsOf(animals);

    animals.add(new Dog());
    assertCutDown(animals, new TypeReference<HashSet<Animal>>() {}, "at payload[50], ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"America/Los_Angeles", "Asia/Tokyo", "GMT+05:30", "UTC"})
  void timesFromBeforeJavaTimeArriveEqualInAnyZone(String zone) {
    TimeZone usual = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone(zone));
    try {
      GregorianCalendar calendar = new GregorianCalendar();
      calendar.setTime(Date.from(AT));
      long millis = AT.toEpochMilli();
      for (Row row :
          List.of(
              new Row(Timestamp.from(AT), java.sql.Date.valueOf("2030-06-01"), calendar, calendar),
              new Row(new Timestamp(millis), new java.sql.Date(millis), calendar, calendar))) {
        assertThat(sent(row, new TypeReference<>() {})).isEqualTo(row);
      }
    } finally {
      TimeZone.setDefault(usual);
    }
  }

  @Test
  void timesThatTheFirstVersionStoredStillParse() {
    String time = "\"2030-06-01T00:30:00.123+00:00\"";
    String json = "{\"stamp\":%s,\"calendar\":%s,\"gregorian\":5}".formatted(time, time);
    String id = rig.client.queue("q", String.class).add(json);
    Row row = rig.client.queue("q", Row.class).get(id).orElseThrow().payload();
    assertThat(row.stamp().getTime()).isEqualTo(AT.toEpochMilli());
    assertThat(row.calendar().getTimeInMillis()).isEqualTo(AT.toEpochMilli());
    assertThat(row.calendar().getTimeZone().getID()).isEqualTo("UTC");
    assertThat(row.gregorian().getTimeInMillis()).isEqualTo(5);
  }

  @Test
  void aTimestampPassesAsADateOnlyIfItLosesNothing() {
    TypeReference<Box<Date>> type = new TypeReference<>() {};
    assertThat(sent(new Box<>(new Timestamp(5)), type).content()).isEqualTo(new Date(5));
    assertRefused(
        new Box<>(Timestamp.from(AT)), type, "Timestamp would be read back as a java.util.Date");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.12345678901234567890123", "99999999999999.999", "1E+400"})
  void aLongDecimalArrivesInAMapAndIsRefusedInATree(String text) {
    Map<String, Object> map = Map.of("sum", new BigDecimal(text));
    assertThat(sent(map, new TypeReference<>() {})).isEqualTo(map);

    TypeReference<JsonNode> type = new TypeReference<>() {};
    ObjectNode tree = JsonNodeFactory.instance.objectNode().put("price", new BigDecimal("19.99"));
    assertThat(sent(tree, type).get("price").decimalValue()).isEqualTo("19.99");
    tree.putArray("sums").add(new BigDecimal(text));
    assertRefused(tree, type, "would lose digits");
  }

  private <T> T sent(T payload, TypeReference<T> type) {
    JobQueue<T> queue = rig.client.queue("q", type);
    return queue.get(queue.add(payload)).orElseThrow().payload();
  }

  private <T> void assertCutDown(T payload, TypeReference<T> type, String place) {
    assertRefused(
        payload,
        type,
        "%sa %s would be read back as a %s"
            .formatted(place, Dog.class.getName(), Animal.class.getName()));
  }

  private <T> void assertRefused(T payload, TypeReference<T> type, String... words) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> rig.client.queue("q", type).add(payload))
        .withMessageContainingAll(words);
  }
}
