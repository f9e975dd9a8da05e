package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.client.Job;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobOutcome;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@MillraceTest
class ListenerTest {
  MillraceServer server;

  record Mail(String to) {}

  abstract static class Generic<T> {
    @JobListener("inherited")
    String handle(Job<T> job) {
      return job.payload().toString();
    }
  }

  static class Shapes extends Generic<Mail> {
    final BlockingQueue<List<Mail>> batches = new LinkedBlockingQueue<>();

    @JobListener("${queue:payload}")
    Mail payload(Mail mail) {
      return new Mail(mail.to() + "!");
    }

    @JobListener("list-payload")
    String job(Job<List<Mail>> job) {
      return job.payload().get(1).to();
    }

    @JobListener("payloads")
    void payloads(List<Mail> mails) {
      batches.add(mails);
    }

    @JobListener("jobs")
    void jobs(List<Job<Mail>> jobs) {
      jobs.forEach(job -> job.failForGood(job.payload().to()));
    }

    @JobListener("throws")
    void fails(String text) throws IOException {
      throw new IOException(text);
    }
  }

  @Test
  void aMethodTakesThePayloadTheJobOrAListOfThem() {
    Stream.of("a", "b", "c").forEach(to -> server.call("JOB.ADD", "payloads", mail(to)));
    Apps.on(server)
        .withBean(Shapes.class)
        .withInitializer(
            app ->
                app.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
        .withPropertyValues("millrace.queues.payloads.batch-size=2")
        .run(
            app -> {
              assertThat(Apps.work(app, "payload", mail("ann")).result(Mail.class))
                  .contains(new Mail("ann!"));
              assertThat(Apps.work(app, "inherited", mail("ann")).result(String.class))
                  .contains("Mail[to=ann]");
              String two = List.of(mail("ann"), mail("bob")).toString();
              assertThat(Apps.work(app, "list-payload", two).result(String.class)).contains("bob");
              assertThat(Apps.work(app, "jobs", mail("cy")).error()).contains("cy");
              assertThat(Apps.work(app, "throws", "no disk").error().orElseThrow())
                  .startsWith("java.io.IOException: no disk");
              assertThat(app.getBean(Shapes.class).batches.take())
                  .containsExactly(new Mail("a"), new Mail("b"));
            });
  }

  static class Meeting {
    final CyclicBarrier three = new CyclicBarrier(3);

    @JobListener("meet")
    void meet(String unused) throws Exception {
      three.await();
    }
  }

  @Test
  void aQueuesPropertiesOverrideThoseOfAllListeners() {
    Apps.on(server)
        .withBean(Meeting.class)
        .withBean(Shapes.class)
        .withPropertyValues(
            "millrace.listener.enabled=false",
            "millrace.queues.meet.enabled=true",
            "millrace.queues.meet.concurrency=3")
        .run(
            app -> {
              Apps.queue(app, "payload").add(mail("ann"));
              Apps.queue(app, "meet").addAll(List.of("a", "b"));
              assertThat(Apps.work(app, "meet", "c").status())
                  .isEqualTo(JobOutcome.Status.COMPLETED);
              assertThat(server.received("JOB.TAKE", "payload")).isEmpty();
            });
  }

  @Test
  void theBrokerGetsAQueuesDefaults() {
    Apps.on(server)
        .withPropertyValues(
            "millrace.queues.mail.attempts=4",
            "millrace.queues.mail.backoff=2s",
            "millrace.queues.mail.max-backoff=1m",
            "millrace.queues.mail.timeout=5s",
            "millrace.queues.mail.halt-groups=true",
            "millrace.queues.mail.config.rate-limit=7")
        .run(app -> assertThat(app).hasNotFailed());

    assertThat(
            List.of(
                "default-attempts",
                "default-backoff",
                "default-backoff-exponential",
                "default-max-backoff",
                "default-timeout",
                "halt-groups",
                "rate-limit"))
        .map(name -> server.call("QUEUE.INFO", "mail").asMap().get(name).asLong())
        .containsExactly(4L, 2000L, 1L, 60_000L, 5000L, 1L, 7L);
    Apps.on(server)
        .withPropertyValues("millrace.queues.mail.attempts=0")
        .run(app -> assertThat(app).getFailure().hasMessageContaining("millrace.queues.mail"));
  }

  static class Nightly {
    final BlockingQueue<String> runs = new LinkedBlockingQueue<>();

    @RecurringJob(value = "report", cron = "${cron:0 2 * * *}", zone = "Asia/Tokyo")
    void report() {
      runs.add("report");
    }
  }

  @Test
  void aRecurringJobRunsAtItsTickUntilItIsSwitchedOff() {
    Apps.on(server)
        .withBean(Nightly.class)
        .run(
            app -> {
              var next = Apps.queue(app, "report").schedules().get("report").orElseThrow();
              assertThat(next.nextTick().orElseThrow().atZone(ZoneId.of("Asia/Tokyo")).getHour())
                  .isEqualTo(2);
              server.advance(Duration.ofDays(1));
              assertThat(app.getBean(Nightly.class).runs.take()).isEqualTo("report");
            });
    Apps.on(server)
        .withBean(Nightly.class)
        .withPropertyValues("cron=-")
        .run(app -> assertThat(Apps.queue(app, "report").schedules().get("report")).isEmpty());
  }

  static class Frequent {
    final CountDownLatch ran = new CountDownLatch(1);

    @RecurringJob(value = "sweep", every = "10ms")
    void sweep(Job<String> unused) {
      ran.countDown();
    }
  }

  @Test
  void anApplicationStartsBeforeItsBrokerAndSetsItsSchedulesLater() {
    server.stop();
    Apps.on(server)
        .withBean(Frequent.class)
        .run(
            app -> {
              assertThat(app).hasNotFailed();
              server.restart();
              app.getBean(Frequent.class).ran.await();
            });
  }

  static class Slow {
    final CountDownLatch begun = new CountDownLatch(1);
    @Autowired ThreadPoolTaskExecutor executor;
    Thread closer;

    @JobListener("slow")
    String work(String unused) throws Exception {
      closer.start();
      while (Stream.of(closer.getStackTrace())
          .noneMatch(frame -> frame.getClassName().equals("dev.millrace.client.Worker"))) {
        Thread.onSpinWait();
      }
      begun.countDown();
      return executor.submit(() -> "finished").get();
    }
  }

  @Test
  void aRunningMethodCanUseOtherBeansWhileTheContextCloses() {
    Apps.on(server)
        .withBean(ThreadPoolTaskExecutor.class)
        .withBean(Slow.class)
        .run(
            app -> {
              Slow slow = app.getBean(Slow.class);
              slow.closer = new Thread(app::close);
              server.call("JOB.ADD", "slow", "", "ID", "a");
              slow.begun.await();
              slow.closer.join();
              assertThat(server.call("JOB.AWAIT", "slow", "a").asStrings())
                  .containsExactly("completed", "finished");
            });
  }

  @Test
  void aShardedQueueIsWorkedInAllItsPartitions() {
    Apps.on(server)
        .withBean(Shapes.class)
        .withPropertyValues("millrace.queues.payload.partitions=3")
        .run(
            app -> {
              JobQueue<Mail> queue =
                  app.getBean(JobClient.class).shardedQueue("payload", Mail.class);
              for (String id : queue.addAll(List.of(new Mail("a"), new Mail("b"), new Mail("c")))) {
                queue.await(id, Duration.ofMinutes(1));
              }
              assertThat(queue.counts()).containsEntry(JobState.COMPLETED, 3L);
            });
  }

  static class TwoParameters {
    @JobListener("q")
    void handle(String payload, int attempt) {}
  }

  static class Wildcard {
    @JobListener("q")
    void handle(Job<?> job) {}
  }

  static class SetOfJobs {
    @JobListener("q")
    void handle(Set<Job<String>> jobs) {}
  }

  static class ReturnsFuture {
    @JobListener("q")
    CompletableFuture<String> handle(String payload) {
      return CompletableFuture.completedFuture(payload);
    }
  }

  static class RunsAsync {
    @Async
    @JobListener("q")
    void handle(String payload) {}
  }

  static class BatchWithResult {
    @JobListener("q")
    int handle(List<String> payloads) {
      return payloads.size();
    }
  }

  static class Rivals {
    @JobListener("q")
    void one(String payload) {}

    @JobListener("q")
    void other(String payload) {}
  }

  static class RecurringWithPayload {
    @RecurringJob(value = "q", every = "1m")
    void handle(Mail mail) {}
  }

  static class NoSchedule {
    @RecurringJob("q")
    void handle() {}
  }

  static class BadCron {
    @RecurringJob(value = "q", cron = "61 * * * *")
    void handle() {}
  }

  static class NoValue {
    @JobListener("${missing}")
    void handle(String payload) {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        arguments(TwoParameters.class, "has 2 parameters"),
        arguments(Wildcard.class, "does not say the type of its payload"),
        arguments(SetOfJobs.class, "has a Job inside its payload"),
        arguments(ReturnsFuture.class, "is asynchronous"),
        arguments(RunsAsync.class, "is asynchronous"),
        arguments(BatchWithResult.class, "takes a batch and returns a value"),
        arguments(Rivals.class, "has the same queue, q, as"),
        arguments(RecurringWithPayload.class, "takes a payload"),
        arguments(NoSchedule.class, "either cron or every"),
        arguments(BadCron.class, "The broker refuses the schedule"),
        arguments(NoValue.class, "a placeholder without a value"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void aMistakeStopsTheStartAndNamesItsMethod(Class<?> bean, String message) {
    Apps.on(server)
        .withBean(bean)
        .run(
            app ->
                assertThat(app)
                    .getFailure()
                    .hasMessageContainingAll(bean.getName() + ".", message));
  }

  private static String mail(String to) {
    return "{\"to\":\"" + to + "\"}";
  }
}
