package dev.millrace.client;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.broker.Reply;
import dev.millrace.client.transport.MillraceException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JobQueueTest extends OnEachTransport {
  @Test
  void optionsOrderTheJobs() {
    queue.add("plain");
    queue.add("urgent", OPTIONS.priority(-1));
    queue.add("last in", OPTIONS.lifo());
    queue.add("later", OPTIONS.delay(Duration.ofMinutes(1)));

    assertThat(payloads(JobState.WAITING)).containsExactly("urgent", "last in", "plain");
    rig.clock.advance(Duration.ofMinutes(1));
    assertThat(payloads(JobState.WAITING)).contains("later");
  }

  @Test
  void aKnownIdOrKeyAddsNothing() {
    assertThat(queue.add("first", OPTIONS.id("a"))).isEqualTo(queue.add("again", OPTIONS.id("a")));
    assertThat(queue.add("one", OPTIONS.deduplicate("k")))
        .isEqualTo(queue.add("two", OPTIONS.deduplicate("k")));
    queue.add("early", OPTIONS.throttle("t", Duration.ofSeconds(1)));
    queue.add("dropped", OPTIONS.throttle("t", Duration.ofSeconds(1)));
    queue.add("draft", OPTIONS.debounce("d", Duration.ofSeconds(1)));
    queue.add("final", OPTIONS.debounce("d", Duration.ofSeconds(1)));

    assertThat(payloads(JobState.WAITING)).containsExactly("first", "one", "early");
    assertThat(payloads(JobState.DELAYED)).containsExactly("final");
  }

  @Test
  void payloadsAreJsonUnlessTheyAreTextOrBytes() {
    Rig.Mail mail = new Rig.Mail("ö@example.org", Instant.parse("2030-02-03T04:05:06Z"));
    JobQueue<List<Rig.Mail>> typed = rig.client.queue("work", new TypeReference<>() {});
    String id = typed.add(List.of(mail));
    JobQueue<byte[]> binary = rig.client.queue("binary", byte[].class);

    assertThat(typed.get(id).orElseThrow().payload()).containsExactly(mail);
    assertThat(queue.get(id).orElseThrow().payload())
        .isEqualTo("[{\"to\":\"ö@example.org\",\"sendAt\":\"2030-02-03T04:05:06Z\"}]");
    assertThat(binary.get(binary.add(new byte[] {0, -1})).orElseThrow().payload())
        .containsExactly(0, -1);
    assertThat(queue.get(queue.add("")).orElseThrow().payload()).isEmpty();
    assertThat(queue.get("unknown")).isEmpty();
    assertThat(rig.client.queueNames()).containsExactly("binary", "work");
  }

  @Test
  void manyJobsKeepTheirOrderAcrossBatchesAndPages() {
    List<String> payloads = IntStream.range(0, 5_500).mapToObj(Integer::toString).toList();
    List<String> ids = queue.addAll(payloads);

    List<JobDetails<String>> listed = new ArrayList<>();
    for (OptionalLong offset = OptionalLong.of(0); offset.isPresent(); ) {
      Page<JobDetails<String>> page = queue.list(JobState.WAITING, offset.getAsLong(), 1000);
      listed.addAll(page.items());
      offset = page.nextOffset();
    }
    assertThat(listed.stream().map(JobDetails::id).toList()).isEqualTo(ids);
    assertThat(listed.stream().map(JobDetails::payload).toList()).isEqualTo(payloads);
    assertThat(queue.admin().drain()).isEqualTo(5_500);
  }

  @Test
  void jobsCanBeChanged() {
    String first = queue.add("first");
    String second = queue.add("second", OPTIONS.name("named"));

    assertThat(queue.changePriority(second, -5) && queue.changePayload(second, "changed")).isTrue();
    assertThat(payloads(JobState.WAITING)).containsExactly("changed", "first");
    assertThat(queue.list(JobState.WAITING, "named", 0, 10).items()).hasSize(1);
    assertThat(queue.changeDelay(first, Duration.ofHours(1))).isTrue();
    assertThat(queue.get(first).orElseThrow().dueAt())
        .contains(Instant.parse("2030-01-01T01:00:00Z"));
    assertThat(queue.promote(first) && queue.cancel(first)).isTrue();
    assertThat(queue.get(first).orElseThrow().error()).contains("cancelled");
    assertThat(queue.retry(first) && queue.remove(first)).isTrue();
    assertThat(queue.remove(first)).isFalse();
  }

  @Test
  void aCancelledJobHasAStateAndAnOutcomeOfItsOwn() {
    String id = queue.add("reminder", OPTIONS.delay(Duration.ofDays(1)));
    var awaited = queue.outcome(id);
    queue.cancel(id);
    assertThat(awaited.join().status()).isEqualTo(JobOutcome.Status.CANCELLED);
    assertThat(queue.outcome(id).join().status()).isEqualTo(JobOutcome.Status.CANCELLED);
    assertThat(payloads(JobState.CANCELLED)).containsExactly("reminder");
    assertThat(queue.counts())
        .containsEntry(JobState.CANCELLED, 1L)
        .containsEntry(JobState.FAILED, 0L);
  }

  @Test
  void aQueueIsAdministeredAsAWhole() {
    QueueAdmin admin = queue.admin();
    admin.pause();
    assertThat(admin.isPaused()).isTrue();
    admin.resume();
    admin.configure(
        new QueueSettings().concurrency(3).rateLimit(5, Duration.ofMinutes(1)).keepFailed(10));
    admin.limitGroup("site", 2, 7, Duration.ofSeconds(1));
    assertThat(rig.broker.call("QUEUE.INFO", "work").toString())
        .contains(
            "\"paused\": 0", "\"concurrency\": 3", "\"rate-period\": 60000", "\"keep-failed\": 10");

    queue.cancel(queue.add("cancelled"));
    queue.add("delayed", OPTIONS.delay(Duration.ofDays(1)));
    assertThat(admin.clean(JobState.CANCELLED, Duration.ofHours(1))).isZero();
    assertThat(admin.retryFailed()).isZero();
    assertThat(admin.promoteDelayed()).isEqualTo(1);
    assertThat(admin.clean(JobState.WAITING)).isEqualTo(1);
    assertThat(admin.clean(JobState.CANCELLED)).isEqualTo(1);
    admin.delete();
    assertThat(rig.client.queueNames()).isEmpty();
  }

  @Test
  void settingsReachTheBrokerAndLimitsCanBeLifted() {
    queue
        .admin()
        .configure(
            new QueueSettings()
                .concurrency(1)
                .rateLimit(2, Duration.ofSeconds(3))
                .groupConcurrency(4)
                .groupRateLimit(5, Duration.ofSeconds(6))
                .maxStalls(7)
                .keepCompleted(8)
                .keepCompletedFor(Duration.ofSeconds(9))
                .keepFailed(10)
                .keepFailedFor(Duration.ofSeconds(11))
                .keepEvents(12)
                .set("resend-ids", 13));
    assertThat(
            settings(
                "concurrency rate-limit rate-period group-concurrency group-rate-limit"
                    + " group-rate-period max-stalls keep-completed keep-completed-age keep-failed"
                    + " keep-failed-age keep-events resend-ids"))
        .isEqualTo("1 2 3000 4 5 6000 7 8 9000 10 11000 12 13");

    queue
        .admin()
        .configure(new QueueSettings().noConcurrencyLimit().noRateLimit().noGroupRateLimit());
    assertThat(settings("concurrency rate-limit group-rate-limit max-stalls"))
        .isEqualTo("nil nil nil 7");
  }

  @Test
  void aScheduleUpsertedTwiceTicksOnce() {
    Schedule mondays = Schedule.cron("0 6 * * MON", ZoneId.of("America/New_York")).times(2);
    queue.schedules().upsert("weekly", mondays, "report");
    assertThat(queue.schedules().upsert("weekly", mondays, "report"))
        .contains(Instant.parse("2030-01-07T11:00:00Z"));
    queue
        .schedules()
        .upsert(
            "hourly",
            Schedule.every(Duration.ofHours(1)).startingAt(Instant.parse("2031-01-01T00:00:00Z")),
            "tick");

    rig.clock.advance(Duration.ofDays(30));

    assertThat(payloads(JobState.WAITING)).containsExactly("report", "report");
    assertThat(queue.schedules().get("hourly").orElseThrow().rule()).isEqualTo("PT1H");
    assertThat(queue.schedules().list(0, 10).items())
        .extracting(Schedules.Status::name)
        .contains("hourly");
    assertThat(queue.schedules().remove("hourly")).isTrue();
  }

  @Test
  void aRefusalKeepsItsCode() {
    rig.broker.set("work", "text");
    assertThatThrownBy(() -> queue.add("job"))
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).isEqualTo("WRONGTYPE"));
  }

  @Test
  void aListenerResumesAfterAnEvent() throws Exception {
    BlockingQueue<JobEvent> heard = new LinkedBlockingQueue<>();
    queue.add("before", OPTIONS.id("before"));
    long cursor;
    try (QueueEvents events = queue.events().listen(heard::add)) {
      queue.add("first", OPTIONS.id("first").name("label"));
      JobEvent event = heard.take();
      assertThat(event.jobId()).isEqualTo("first");
      assertThat(event.detail(String.class)).contains("label");
      cursor = event.id();
    }
    queue.add("unheard");
    queue.cancel("first");
    try (QueueEvents events =
        queue.events().after(cursor).only(JobEvent.Type.CANCELLED).listen(heard::add)) {
      assertThat(heard.take().toString()).endsWith("cancelled first");
    }
  }

  @Test
  void aListenersCursorIsTheLastEventThatItHandled() throws Exception {
    BlockingQueue<JobEvent> heard = new LinkedBlockingQueue<>();
    queue.add("before");
    try (QueueEvents events = queue.events().listen(heard::add)) {
      long start = events.cursor();
      queue.add("heard");
      long id = heard.take().id();
      assertThat(start).isEqualTo(id - 1);
      Rig.until(() -> events.cursor() == id);
      assertThat(events.position()).isEqualTo(Long.toString(id));
    }
  }

  private String settings(String names) {
    Map<String, Reply> info = rig.broker.call("QUEUE.INFO", "work").asMap();
    return Stream.of(names.split(" ")).map(info::get).map(Reply::toString).collect(joining(" "));
  }
}
