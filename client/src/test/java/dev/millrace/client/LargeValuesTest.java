package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class LargeValuesTest {
  @Test
  void aResultThatIsTooLargeFailsOnlyItsOwnJob() throws Exception {
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS);
        JobClient client = Rig.connectWithTimeout(Rig.urlOf(rig.server.port()), "2s")) {
      rig.broker.call("CONFIG", "SET", "proto-max-bulk-len", "1mb");
      JobQueue<Integer> queue = rig.client.queue("work", Integer.class);
      List<String> ids = queue.addAll(List.of(1, 17 << 20, (1 << 20) + 1, 2));
      client
          .queue("work", Integer.class)
          .batchWorker(10, jobs -> jobs.forEach(job -> job.complete(new byte[job.payload()])))
          .start();

      assertThat(ids.stream().map(id -> queue.outcome(id).join().error().orElse("")))
          .satisfiesExactly(
              error -> assertThat(error).isEmpty(),
              error -> assertThat(error).startsWith("the result has 17825792 bytes"),
              error -> assertThat(error).startsWith("the broker did not take the result"),
              error -> assertThat(error).isEmpty());
    }
  }

  @Test
  void resultsThatAreTooLargeTogetherGoApart() throws Exception {
    try (Rig rig = new Rig(Rig.Way.NETWORK)) {
      rig.broker.call("CONFIG", "SET", "client-query-buffer-limit", "1mb");
      JobQueue<Integer> queue = rig.client.queue("work", Integer.class);
      queue.addAll(Collections.nCopies(30, 100_000));
      queue
          .batchWorker(30, jobs -> jobs.forEach(job -> job.complete(new byte[job.payload()])))
          .start();
      Rig.untilCount(queue, JobState.COMPLETED, 30);
    }
  }

  @Test
  void aTakeEndsAtSixteenMegabytes() {
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS)) {
      JobQueue<byte[]> queue = rig.client.queue("work", byte[].class);
      queue.addAll(Collections.nCopies(6, new byte[4 << 20]));
      rig.broker.call("JOB.TAKE", "work", "COUNT", 10);
      assertThat(queue.counts()).containsEntry(JobState.ACTIVE, 4L);
    }
  }
}
