package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.client.JobFlow;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobState;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The outbox through outages, crashes, refusals and rival instances. */
@MillraceTest
class OutboxFaultTest {
  private static final JobOptions ANN = JobOptions.defaults().group("ann");

  MillraceServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private HikariDataSource database;
  private Shop shop;

  @BeforeEach
  void open() {
    database = Shop.newDatabase();
    shop = new Shop(server, database);
  }

  @AfterEach
  void close() {
    threads.shutdown();
    shop.close();
    database.close();
  }

  @Test
  void jobsWaitOutAnOutageInTheOrderOfTheirCommits() {
    server.stop();
    // The first commit keeps the relay waiting, so it finds the other two together.
    shop.commit(() -> shop.orders.add("zero", ANN));
    shop.commit(
        () -> {
          shop.orders.add("inserted first", ANN);
          CompletableFuture.runAsync(
                  () -> shop.commit(() -> shop.orders.add("committed first", ANN)), threads)
              .join();
        });
    server.restart();
    shop.orders.add("outside a transaction", ANN);

    assertThat(shop.sent())
        .containsExactly("zero", "committed first", "inserted first", "outside a transaction");
  }

  @Test
  void aJobThatIsAddedOnceACommitIsCompleteFollowsItsJobs() {
    server.on("JOB.MADD").fail("OOM no room");
    shop.commit(
        () -> {
          shop.orders.add("pay", ANN);
          // A @TransactionalEventListener runs here.
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                  shop.orders.add("ship", ANN);
                }
              });
        });
    server.clearFaults();

    assertThat(shop.sent()).containsExactly("pay", "ship");
  }

  @Test
  void aFlowDoesNotOvertakeItsGroup() {
    server.on("JOB.MADD").fail("OOM no room");
    shop.commit(() -> shop.orders.add("pay", ANN));

    assertThatThrownBy(() -> shop.client.flows().add(JobFlow.of(shop.orders, "ship", ANN)))
        .hasMessageStartingWith("OOM");
  }

  @Test
  void aCallbackThatThrowsDoesNotDelayTheJobs() {
    assertThatThrownBy(
            () ->
                shop.commit(
                    () -> {
                      TransactionSynchronizationManager.registerSynchronization(
                          new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                              throw new IllegalStateException("too late");
                            }
                          });
                      shop.orders.add("a", JobOptions.defaults().id("a"));
                    }))
        .hasMessage("too late");

    assertThat(shop.orders.get("a")).isPresent();
  }

  @Test
  void jobsThatWaitedForTheBrokerGetTheirQueuesDefaults() {
    shop.close();
    server.stop();
    shop = new Shop(server, database, "millrace.queues.orders.attempts=5");
    shop.commit(() -> shop.orders.add("early", JobOptions.defaults().id("e")));
    server.restart();

    assertThat(shop.orders.get("e").orElseThrow().attempts()).isEqualTo(5);
  }

  @Test
  void anotherInstanceSendsWhatADeadOneLeft() {
    server.stop();
    shop.commit(() -> shop.orders.add("left"));
    shop.close();
    server.restart();

    shop = new Shop(server, database);

    assertThat(server.call("JOB.READY", "orders", "BLOCK", 60_000).asLong()).isOne();
  }

  @Test
  void aCancellationFindsAJobThatAnotherInstanceHasNotSent() {
    try (Shop other = new Shop(server, database)) {
      server.on("JOB.MADD").fail("OOM no room");
      other.commit(() -> other.orders.add("reminder", JobOptions.defaults().id("r")));
      assertThatThrownBy(() -> shop.orders.cancel("r")).hasMessageStartingWith("OOM");
    }
    server.clearFaults();

    assertThat(shop.orders.cancel("r")).isTrue();
  }

  @Test
  void aRowThatWasSentButNotDeletedAddsNothingWeeksLater() {
    server.on("JOB.MADD").fail("OOM no room");
    shop.commit(() -> shop.orders.addAll(List.of("a", "b")));
    assertThatThrownBy(shop::sent).hasMessageStartingWith("OOM");
    List<Map<String, Object>> claimed = shop.jdbc.queryForList("SELECT * FROM millrace_outbox");
    server.clearFaults();
    assertThat(shop.sent()).containsExactly("a", "b");
    shop.close();

    server.call("QUEUE.DRAIN", "orders");
    server.advance(Duration.ofDays(29));
    shop = new Shop(server, database);
    restore(claimed);

    assertThat(shop.sent()).isEmpty();
    assertThat(shop.rows()).isZero();
  }

  @Test
  void aRowThatTheSameProducerHasLeftBehindAddsNothing() {
    shop.commit(() -> shop.orders.add("a"));
    shop.sent();
    // Between its claim and its reply, the row can be copied as a restored backup would have it.
    server.on("JOB.MADD").delay(Duration.ofHours(1));
    server.clearReceived();
    shop.commit(() -> shop.orders.addAll(List.of("b", "c")));
    while (server.received("JOB.MADD").isEmpty()) {
      Thread.onSpinWait();
    }
    List<Map<String, Object>> claimed = shop.jdbc.queryForList("SELECT * FROM millrace_outbox");
    server.clearFaults();
    shop.commit(() -> shop.orders.add("d"));
    assertThat(shop.sent()).containsExactly("a", "b", "c", "d");
    server.call("QUEUE.DRAIN", "orders");

    restore(claimed);

    assertThat(shop.sent()).isEmpty();
    assertThat(shop.rows()).isZero();
  }

  @Test
  void aRefusedRowHoldsBackOnlyItsGroupUntilItIsDeleted() {
    shop.commit(
        () -> {
          shop.orders.add("ann 1", ANN);
          shop.orders.add("ann 2", ANN.priority(Integer.MAX_VALUE));
          shop.orders.add("ann 3", ANN);
          shop.orders.add("bob", JobOptions.defaults().group("bob"));
        });
    shop.commit(() -> shop.orders.add("ann 4", ANN));

    assertThat(shop.sent()).containsExactlyInAnyOrder("ann 1", "bob");
    assertThat(
            shop.jdbc.queryForList("SELECT refusal FROM millrace_outbox ORDER BY id", String.class))
        .hasSize(3)
        .first()
        .asString()
        .startsWith("ERR PRIORITY");

    shop.jdbc.update("DELETE FROM millrace_outbox WHERE refusal IS NOT NULL");
    assertThat(shop.sent()).containsSubsequence("ann 1", "ann 3", "ann 4").hasSize(4);
  }

  @Test
  void aDamagedRowIsSetAsideAndRunsNothing() {
    shop.orders.add("kept");
    for (String command : List.of("\0\0\0\3DEL\0\0\0\6orders\0\0\0\1x", "\0\0\1", "junk!")) {
      shop.jdbc.update(
          "INSERT INTO millrace_outbox (queue_key, command) VALUES ('orders', ?)",
          (Object) command.getBytes(UTF_8));
    }
    shop.commit(() -> shop.orders.add("next"));

    assertThat(shop.sent()).containsExactly("kept", "next");
    assertThat(shop.rows()).isEqualTo(3);
  }

  @Test
  void aKeyThatTakesNoJobsHoldsUpNoOtherAndLosesNone() {
    server.set("blocked", "text");
    var blocked = shop.client.queue("blocked", String.class);
    shop.commit(
        () -> {
          blocked.add("waits", JobOptions.defaults().id("w"));
          shop.orders.add("goes");
        });
    assertThat(shop.sent()).containsExactly("goes");
    assertThatThrownBy(() -> blocked.get("w")).hasMessageStartingWith("WRONGTYPE");

    server.call("DEL", "blocked");

    assertThat(blocked.get("w").orElseThrow().state()).isEqualTo(JobState.WAITING);
  }

  @Test
  void rivalInstancesSendEachJobOnceAndEachGroupInOrder() throws Exception {
    int jobs = 60;
    server.on("JOB.MADD").times(3).loseReply();
    try (Shop one = new Shop(server, database, "millrace.outbox.poll-interval=1ms");
        Shop other = new Shop(server, database, "millrace.outbox.poll-interval=1ms")) {
      List<Future<?>> writers = new ArrayList<>();
      for (String group : List.of("a", "b", "c")) {
        writers.add(
            threads.submit(
                () -> {
                  for (int i = 0; i < jobs; i++) {
                    Shop instance = i % 2 == 0 ? one : other;
                    // A resend of a replacement would show, as the id does not stop it.
                    JobOptions options = JobOptions.defaults().group(group).replace(group + i);
                    String payload = group + i;
                    instance.commit(() -> instance.orders.add(payload, options));
                  }
                }));
      }
      for (Future<?> writer : writers) {
        writer.get();
      }
    }

    List<String> sent = shop.sent();
    for (String group : List.of("a", "b", "c")) {
      assertThat(sent)
          .filteredOn(payload -> payload.startsWith(group))
          .isEqualTo(IntStream.range(0, jobs).mapToObj(i -> group + i).toList());
    }
    assertThat(server.call("QUEUE.INFO", "orders").asMap().get("total-added").asLong())
        .isEqualTo(3L * jobs);
  }

  @Test
  void aBacklogOfManyAndLargeJobsIsSentWhole() {
    List<String> payloads =
        IntStream.range(0, 450)
            .mapToObj(i -> i + (i % 200 == 0 ? "x".repeat(3 << 20) : ""))
            .toList();
    shop.commit(() -> shop.orders.addAll(payloads));

    shop.orders.cancel("none");
    assertThat(shop.orders.counts()).containsEntry(JobState.WAITING, 450L);
  }

  private void restore(List<Map<String, Object>> rows) {
    assertThat(rows).hasSize(2);
    for (Map<String, Object> row : rows) {
      shop.jdbc.update(
          "INSERT INTO millrace_outbox (id, queue_key, command, producer, serial_number)"
              + " VALUES (?, 'orders', ?, ?, ?)",
          row.get("id"),
          row.get("command"),
          row.get("producer"),
          row.get("serial_number"));
    }
  }
}
