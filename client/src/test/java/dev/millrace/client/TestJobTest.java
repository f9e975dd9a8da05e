package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.TestJob.Verdict;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class TestJobTest {
  record Receipt(int cents) {}

  @Test
  void theHandlerSeesWhatTheTestDescribed() {
    Job<Integer> job =
        TestJob.of(7)
            .queue("pay")
            .id("a")
            .name("card")
            .group("ann")
            .header("tenant", "acme")
            .attempt(2, 3)
            .step(1)
            .completedChild("fees", "f", new Receipt(5))
            .failedChild("fees", "g", "declined")
            .job();

    assertThat(job).hasToString("job a of pay");
    assertThat(job.payload()).isEqualTo(7);
    assertThat(job.name()).isEqualTo("card");
    assertThat(job.group()).contains("ann");
    assertThat(job.headers()).isEqualTo(Map.of("tenant", "acme"));
    assertThat(job.attempt()).isEqualTo(2);
    assertThat(job.isLastAttempt()).isFalse();
    assertThat(job.step()).isEqualTo(1);
    assertThat(job.children().get(0).result(Receipt.class)).contains(new Receipt(5));
    assertThat(job.children().get(1).error()).contains("declined");
  }

  @Test
  void byDefaultItIsAPlainJobsOnlyAttempt() {
    Job<String> job = TestJob.of("x").job();

    assertThat(job.isLastAttempt()).isTrue();
    assertThat(job.group()).isEmpty();
    assertThat(job.headers()).isEmpty();
    assertThat(job.children()).isEmpty();
  }

  @Test
  void theTestSeesEachVerdict() {
    assertThat(after(job -> {}).verdict()).isEqualTo(Verdict.NONE);
    assertThat(after(job -> job.complete(new Receipt(1))).result(Receipt.class))
        .contains(new Receipt(1));
    assertThat(after(job -> job.fail("later")).verdict()).isEqualTo(Verdict.FAILED);
    assertThat(after(job -> job.snooze(Duration.ofHours(1))).snoozedFor())
        .contains(Duration.ofHours(1));
    assertThat(after(Job::resumeAfter).verdict()).isEqualTo(Verdict.WAITING_FOR_CHILDREN);

    TestJob<String> twice = after(job -> job.failForGood("never"));
    twice.job().complete("too late");
    assertThat(twice.verdict()).isEqualTo(Verdict.FAILED_FOR_GOOD);
    assertThat(twice.error()).contains("never");
    assertThat(twice.result(String.class)).isEmpty();
  }

  @Test
  void reportsAreKeptUntilTheJobIsLost() {
    TestJob<String> test = TestJob.of("x");
    Job<String> job = test.job();
    assertThat(job.log("one") && job.progress(50)).isTrue();

    test.lose();

    assertThat(job.isLost()).isTrue();
    assertThat(job.log("two") || job.progress(60)).isFalse();
    assertThat(test.logs()).containsExactly("one");
    assertThat(test.progress(Integer.class)).containsExactly(50);
  }

  @Test
  void anImpossibleOrLateDescriptionIsRefused() {
    assertThatThrownBy(() -> TestJob.of("x").attempt(3, 2))
        .hasMessage("there is no attempt 3 of 2");
    assertThatThrownBy(() -> after(job -> {}).id("b"))
        .hasMessageContaining("before the first call");
  }

  private static TestJob<String> after(Consumer<Job<String>> handler) {
    TestJob<String> test = TestJob.of("x");
    handler.accept(test.job());
    return test;
  }
}
