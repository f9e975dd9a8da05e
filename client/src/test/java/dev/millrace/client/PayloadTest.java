package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.millrace.client.transport.InProcessTransport;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PayloadTest {
  private static final OffsetDateTime IN_TOKYO = OffsetDateTime.parse("2030-06-01T00:30+09:00");
  private static final TypeReference<List<Note>> NOTES = new TypeReference<>() {};

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes(@JsonSubTypes.Type(Reminder.class))
  interface Note {}

  record Reminder(OffsetDateTime at, Optional<String> remark) implements Note {}

  record Letter(String fullText) {}

  record Meeting(OffsetDateTime start, ZonedDateTime end, Duration pause) {}

  interface Shape {}

  record Circle(int radius) implements Shape {}

  record Drawing(@Nullable Shape shape) {}

  record Counted(int number) {
    static final AtomicInteger MADE = new AtomicInteger();

    Counted {
      MADE.incrementAndGet();
    }
  }

  /** Gives {@link Shape} the type that it lacks, as the Kotlin module gives a class a creator. */
  public static final class ShapeModule extends SimpleModule {
    private static final long serialVersionUID = 1;

    public ShapeModule() {
      addAbstractTypeMapping(Shape.class, Circle.class);
    }
  }

  record Parcel(@JsonDeserialize(using = ThroughMapper.class) String id, int grams) {}

  /** It reads as the Kotlin module reads a value class. */
  static final class ThroughMapper extends JsonDeserializer<String> {
    @Override
    public String deserialize(JsonParser in, DeserializationContext context) throws IOException {
      return in.readValueAs(String.class);
    }
  }

  @AutoClose final Rig rig = new Rig(Rig.Way.IN_PROCESS);

  @Test
  void addsFlowsAndSchedulesReachTheHandlerEqual() throws Exception {
    List<Note> notes = List.of(new Reminder(IN_TOKYO, Optional.of("call")));
    JobQueue<List<Note>> queue = rig.client.queue("notes", NOTES);
    queue.add(notes);
    queue.addAll(List.of(notes));
    queue.changePayload(queue.add(List.of()), notes);
    rig.client.flows().add(JobFlow.of(queue, notes));
    queue.schedules().upsert("hourly", Schedule.every(Duration.ofHours(1)), notes);
    rig.clock.advance(Duration.ofHours(1));

    BlockingQueue<List<Note>> handled = new LinkedBlockingQueue<>();
    queue.worker(job -> handled.add(job.payload())).start();
    for (int i = 0; i < 5; i++) {
      assertThat(handled.take()).isEqualTo(notes);
    }
  }

  @Test
  void resultsAndProgressArriveEqual() {
    Reminder reminder = new Reminder(IN_TOKYO, Optional.empty());
    JobQueue<Object> queue = rig.client.queue("any", Object.class);
    String id = queue.add("hello");
    queue
        .worker(
            job -> {
              job.progress(job.payload());
              job.complete(reminder);
            })
        .start();
    assertThat(queue.outcome(id).join().result(Note.class)).contains(reminder);
    assertThat(queue.get(id).orElseThrow().progress(Object.class)).contains("hello");
  }

  @Test
  void genericResultsAndProgressKeepTheirSubtypes() throws Exception {
    List<Note> notes = List.of(new Reminder(IN_TOKYO, Optional.empty()));
    JobQueue<String> queue = rig.client.queue("q", String.class);
    BlockingQueue<JobEvent> reports = new LinkedBlockingQueue<>();
    queue.events().only(JobEvent.Type.PROGRESS).listen(reports::add);
    String id = queue.add("x");
    queue
        .worker(
            job -> {
              job.progress(notes, NOTES);
              job.complete(notes, NOTES);
            })
        .start();
    assertThat(queue.outcome(id).join().result(NOTES)).contains(notes);
    assertThat(queue.get(id).orElseThrow().result(NOTES)).contains(notes);
    assertThat(queue.get(id).orElseThrow().progress(NOTES)).contains(notes);
    assertThat(reports.take().detail(NOTES)).contains(notes);
  }

  @Test
  void noTextOrNameIsTooLongToRead() {
    Map<String, Letter> payload = Map.of("k".repeat(60_000), new Letter("x".repeat(20_100_000)));
    JobQueue<Map<String, Letter>> queue = rig.client.queue("long", new TypeReference<>() {});
    assertThat(queue.get(queue.add(payload)).orElseThrow().payload().equals(payload)).isTrue();
  }

  @Test
  void whatCouldNotBeReadBackIsRefusedEvenAfterOthersPassed() {
    JobQueue<Drawing> queue = rig.client.queue("drawings", Drawing.class);
    Drawing fine = new Drawing(null);
    Drawing unreadable = new Drawing(new Circle(1));
    String id = queue.add(fine);
    List<Runnable> ways =
        List.of(
            () -> queue.add(unreadable),
            () -> queue.addAll(List.of(fine, unreadable)),
            () -> queue.changePayload(id, unreadable),
            () -> JobFlow.of(queue, unreadable),
            () -> queue.schedules().upsert("s", Schedule.every(Duration.ofHours(1)), unreadable));
    for (Runnable way : ways) {
      assertThatIllegalArgumentException()
          .isThrownBy(way::run)
          .withMessageContainingAll("cannot be read back as", "Drawing", "abstract types");
    }
    assertThat(queue.counts()).containsEntry(JobState.WAITING, 1L);
  }

  @Test
  void whatWouldArriveAsSomethingElseIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> rig.client.queue("q", Object.class).add(new byte[] {1}))
        .withMessageStartingWith("a byte[] would be read back as a java.lang.String");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> rig.client.queue("q", String.class).add("😀😀".substring(0, 3)))
        .withMessageContaining("half a surrogate pair at index 2");
    assertThat(rig.client.queueNames()).isEmpty();
  }

  @Test
  void aPlainRecordIsReadBackOnlyOnce() {
    JobQueue<Counted> queue = rig.client.queue("q", Counted.class);
    Counted payload = new Counted(1);
    queue.addAll(List.of(payload, payload, payload));
    assertThat(Counted.MADE).hasValue(2);
  }

  @Test
  void aDeserializerMayUseTheMapperButNothingMayFollowThePayload() {
    String json = "{\"id\":\"a\",\"grams\":5}";
    assertThat(read(json, Parcel.class)).isEqualTo(new Parcel("a", 5));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(json + json, Parcel.class))
        .withMessageEndingWith("more follows the value");
  }

  @Test
  void whatTheFirstVersionStoredStillParses() {
    String json =
        "{\"start\":\"2030-06-01T00:30:00+09:00\",\"end\":\"2030-06-01T00:30:00+09:00\","
            + "\"pause\":\"PT1.5S\",\"dropped\":1}";
    assertThat(read(json, Meeting.class))
        .isEqualTo(new Meeting(IN_TOKYO, IN_TOKYO.toZonedDateTime(), Duration.ofMillis(1500)));
    assertThat(read("hello", Object.class)).isEqualTo("hello");
    assertThat(read("{\"a\":[1,2.50]}", Object.class)).isEqualTo(Map.of("a", List.of(1, 2.5)));
    assertThatIllegalArgumentException().isThrownBy(() -> read("{broken", Object.class));
  }

  @Test
  void modulesOnTheClassPathAreUsedAndBrokenOnesPassedOver(@TempDir Path jar) throws Exception {
    Path services = Files.createDirectories(jar.resolve("META-INF/services"));
    Files.write(
        services.resolve(Module.class.getName()),
        List.of("no.such.Module", ShapeModule.class.getName()));
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, usual)) {
      thread.setContextClassLoader(loader);
      try (JobClient client = JobClient.on(new InProcessTransport(rig.broker))) {
        JobQueue<Drawing> queue = client.queue("drawings", Drawing.class);
        Drawing drawing = new Drawing(new Circle(1));
        assertThat(queue.get(queue.add(drawing)).orElseThrow().payload()).isEqualTo(drawing);
      }
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  @Test
  void aUsersMapperIsUsedAsItIs() {
    StreamReadConstraints limits = StreamReadConstraints.builder().maxStringLength(100).build();
    ObjectMapper mapper =
        new ObjectMapper(JsonFactory.builder().streamReadConstraints(limits).build())
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    try (JobClient client = JobClient.on(new InProcessTransport(rig.broker), mapper)) {
      JobQueue<Letter> queue = client.queue("q", Letter.class);
      String id = queue.add(new Letter("hi"));
      assertThat(client.queue("q", String.class).get(id).orElseThrow().payload())
          .isEqualTo("{\"full_text\":\"hi\"}");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> queue.add(new Letter("x".repeat(10_000))))
          .withMessageContaining("exceeds the maximum allowed (100");
    }
    assertThat(mapper.getRegisteredModuleIds()).isEmpty();
    assertThat(mapper.getFactory().streamReadConstraints()).isSameAs(limits);
  }

  private <T> T read(String stored, Class<T> type) {
    String id = rig.client.queue("old", byte[].class).add(stored.getBytes(UTF_8));
    return rig.client.queue("old", type).get(id).orElseThrow().payload();
  }
}
