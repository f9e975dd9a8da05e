package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.transport.QueueFullException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What producers and handlers see of a queue's own limits and defaults. */
class QueueLimitsTest extends OnEachTransport {
  @Test
  void aProducerCanCatchAFullQueue() {
    queue.admin().configure(new QueueSettings().maxWaiting(1));
    queue.add("first");

    assertThatThrownBy(() -> queue.add("second"))
        .isInstanceOf(QueueFullException.class)
        .hasMessageContainingAll("'work'", "max-waiting is 1");
    assertThatThrownBy(() -> queue.addAsync("second", OPTIONS).join())
        .hasCauseInstanceOf(QueueFullException.class);
    queue.admin().configure(new QueueSettings().noMaxWaiting());
    queue.add("third");
    assertThat(payloads(JobState.WAITING)).containsExactly("first", "third");
  }

  @Test
  void aHandlerWaitsForRoomInAnotherQueueWithoutUsingAnAttempt() throws Exception {
    JobQueue<String> next = rig.client.queue("next", String.class);
    next.admin().configure(new QueueSettings().maxWaiting(1));
    String blocker = next.add("blocker");
    String id = queue.add("x");
    queue.worker(job -> next.add("y")).start();
    Rig.untilCount(queue, JobState.DELAYED, 1);

    next.remove(blocker);
    rig.clock.advance(Duration.ofSeconds(5));
    assertThat(queue.outcome(id).join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
    assertThat(queue.get(id).orElseThrow().failures()).isZero();
  }

  @Test
  void aJobTakesTheDefaultsThatItsOptionsLeaveOut() {
    queue
        .admin()
        .configure(new QueueSettings().defaultAttempts(4).defaultTimeout(Duration.ofSeconds(9)));
    String usual = queue.add("x");
    String own = queue.add("x", OPTIONS.attempts(1).noTimeout());

    assertThat(queue.get(usual).orElseThrow().attempts()).isEqualTo(4);
    assertThat(queue.get(own).orElseThrow().attempts()).isEqualTo(1);
    assertThat(rig.broker.call("JOB.GET", "work", usual).asMap()).containsKey("timeout");
    assertThat(rig.broker.call("JOB.GET", "work", own).asMap()).doesNotContainKey("timeout");
  }

  @Test
  void aHaltedGroupIsListedAndGoesOnInOrder() {
    JobQueue<String> orders = rig.client.shardedQueue("orders", String.class, 3);
    orders.admin().configure(new QueueSettings().haltGroupsOnFailure(true));
    String pay = orders.add("bad card", OPTIONS.group("ann"));
    String ship = orders.add("ship", OPTIONS.group("ann"));
    List<String> ran = new CopyOnWriteArrayList<>();
    orders
        .worker(
            job -> {
              ran.add(job.payload());
              if (job.payload().equals("bad card")) {
                job.fail("declined");
              }
            })
        .start();
    orders.outcome(pay).join();

    assertThat(orders.admin().haltedGroupCount()).isOne();
    assertThat(orders.admin().halts(0, 10).items())
        .containsExactly(new QueueAdmin.Halt("ann", pay, Instant.parse("2030-01-01T00:00:00Z"), 1));
    orders.changePayload(pay, "good card");
    orders.retry(pay);
    orders.outcome(ship).join();
    assertThat(ran).containsExactly("bad card", "good card", "ship");
    assertThat(orders.admin().haltedGroupCount()).isZero();
  }

  @Test
  void aJobThatWaitsTooLongFails() {
    queue.admin().configure(new QueueSettings().maxWaitingAge(Duration.ofMinutes(1)));
    String id = queue.add("x");
    rig.clock.advance(Duration.ofMinutes(1));

    assertThat(queue.outcome(id).join().error())
        .contains("waited too long: max-waiting-age is 60000 ms");
  }

  @Test
  void aBatchThatCanNeverFitUsesAnAttempt() {
    JobQueue<String> next = rig.client.queue("next", String.class);
    next.admin().configure(new QueueSettings().maxWaiting(1));
    queue.worker(job -> next.addAll(List.of("a", "b"))).start();

    assertThat(queue.outcome(queue.add("x")).join().error().orElseThrow()).contains("never fit");
  }

  @Test
  void aHandlerMayAddToItsOwnFullQueue() throws Exception {
    queue.admin().configure(new QueueSettings().maxWaiting(1));
    queue.add("xxx");
    queue
        .worker(
            job -> {
              if (!job.payload().isEmpty()) {
                queue.add(job.payload().substring(1));
              }
            })
        .start();

    Rig.untilCount(queue, JobState.COMPLETED, 4);
    assertThat(payloads(JobState.COMPLETED)).containsExactly("xxx", "xx", "x", "");
  }
}
