package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobFlow;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobOutcome;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What a transaction does to the calls that are made in it. */
@MillraceTest
class OutboxTest {
  private static final JobOptions TOMORROW = JobOptions.defaults().delay(Duration.ofDays(1));

  MillraceServer server;
  private HikariDataSource database;
  private Shop shop;

  @BeforeEach
  void open() {
    database = Shop.newDatabase();
    shop = new Shop(server, database);
  }

  @AfterEach
  void close() {
    shop.close();
    database.close();
  }

  @Test
  void aJobIsSentAtTheCommitUnderTheIdThatItsCallerGot() {
    List<String> ids = new ArrayList<>();
    shop.commit(
        () -> {
          ids.add(shop.orders.add("a"));
          ids.add(shop.orders.addAsync("b", JobOptions.defaults().id("own")).join());
          ids.addAll(shop.orders.addAll(List.of("c")));
          assertThat(server.exists("orders")).isFalse();
        });

    assertThat(server.call("JOB.READY", "orders", "BLOCK", 60_000).asLong()).isOne();
    assertThat(ids)
        .map(id -> shop.orders.get(id).orElseThrow().payload())
        .containsExactly("a", "b", "c");
    assertThat(shop.rows()).isZero();
  }

  @Test
  void aJobIsUndoneWithItsTransactionOrSavepoint() {
    shop.rollBack(
        PROPAGATION_REQUIRED,
        () -> {
          shop.orders.add("rolled back");
          shop.commit(PROPAGATION_REQUIRES_NEW, () -> shop.orders.add("apart"));
        });
    shop.commit(
        () -> {
          shop.rollBack(PROPAGATION_NESTED, () -> shop.orders.add("first undone"));
          shop.orders.add("before");
          shop.rollBack(PROPAGATION_NESTED, () -> shop.orders.add("undone"));
          shop.commit(PROPAGATION_NESTED, () -> shop.orders.add("after"));
        });

    assertThat(shop.sent()).containsExactly("apart", "before", "after");
  }

  @Test
  void aJobCanBeAddedInEachCallbackOfACommit() {
    try (HikariDataSource manual = new HikariDataSource()) {
      manual.setJdbcUrl(database.getJdbcUrl());
      manual.setAutoCommit(false);
      try (Shop other = new Shop(server, manual)) {
        other.commit(
            () ->
                TransactionSynchronizationManager.registerSynchronization(
                    new TransactionSynchronization() {
                      @Override
                      public void beforeCommit(boolean readOnly) {
                        other.orders.add("before");
                      }

                      @Override
                      public void afterCommit() {
                        other.orders.add("after");
                      }

                      @Override
                      public void afterCompletion(int status) {
                        other.orders.add("completed");
                      }
                    }));

        assertThat(other.sent()).containsExactlyInAnyOrder("before", "after", "completed");
      }
    }
  }

  @Test
  void aChangeJoinsTheTransactionToo() {
    shop.commit(() -> shop.orders.add("kept", TOMORROW.id("kept")));
    shop.rollBack(PROPAGATION_REQUIRED, () -> shop.orders.cancel("kept"));
    shop.commit(() -> shop.orders.cancel(shop.orders.add("at once", TOMORROW.id("at once"))));
    shop.commit(
        () -> {
          shop.orders.add("old", TOMORROW.id("again"));
          shop.orders.cancel("again");
          shop.orders.add("new", TOMORROW.replace("again"));
        });

    assertThat(List.of("kept", "at once", "again"))
        .map(id -> shop.orders.get(id).orElseThrow().state())
        .containsExactly(JobState.DELAYED, JobState.CANCELLED, JobState.DELAYED);
  }

  @Test
  void flowsAndShardedQueuesJoinIt() {
    JobQueue<String> sharded = shop.client.shardedQueue("sharded", String.class, 4);
    JobFlow flow = JobFlow.of(shop.orders, "parent").after(JobFlow.of(shop.orders, "child"));
    List<String> ids = new ArrayList<>();
    shop.rollBack(PROPAGATION_REQUIRED, () -> shop.client.flows().add(flow));
    shop.commit(
        () -> {
          ids.addAll(shop.client.flows().add(flow));
          for (String group : List.of("a", "b", "c", "d")) {
            sharded.add("kept", TOMORROW.group(group));
            sharded.cancel(sharded.add("made id", TOMORROW.group(group)));
            sharded.cancel(sharded.add("own id", TOMORROW.group(group).id("of " + group)));
          }
        });

    assertThat(shop.sent()).containsExactly("child");
    assertThat(ids)
        .map(id -> shop.orders.get(id).orElseThrow().payload())
        .containsExactly("parent", "child");
    assertThat(sharded.get("of d")).isPresent();
    assertThat(sharded.counts())
        .containsEntry(JobState.DELAYED, 4L)
        .containsEntry(JobState.CANCELLED, 8L);
  }

  @Test
  void whatCannotJoinItIsRefused() {
    shop.commit(
        () ->
            assertThatIllegalStateException()
                .isThrownBy(() -> shop.orders.tryAdd("a", JobOptions.defaults()))
                .withMessageContaining("use add"));
    try (HikariDataSource other = new HikariDataSource()) {
      other.setJdbcUrl("jdbc:h2:mem:");
      assertThatIllegalStateException()
          .isThrownBy(
              () ->
                  new TransactionTemplate(new JdbcTransactionManager(other))
                      .execute(unused -> shop.orders.add("a")))
          .withMessageContaining("not on the outbox's DataSource");
    }
  }

  @Test
  void aTransactionElsewhereIsRefusedEvenAfterItHasReadThisDatabase() {
    try (HikariDataSource other = new HikariDataSource()) {
      other.setJdbcUrl("jdbc:h2:mem:");
      new TransactionTemplate(new JdbcTransactionManager(other))
          .executeWithoutResult(
              unused -> {
                shop.rows();
                assertThatIllegalStateException().isThrownBy(() -> shop.orders.add("a"));
              });
    }
  }

  @Test
  void aReadOnlyTransactionSendsAtOnce() {
    TransactionTemplate reading = shop.template(PROPAGATION_REQUIRED);
    reading.setReadOnly(true);
    reading.executeWithoutResult(
        unused -> assertThat(shop.orders.get(shop.orders.add("a"))).isPresent());
  }

  @EnableTransactionManagement
  static class Forwarder {
    @Autowired JobClient client;

    @Transactional
    @JobListener("inbox")
    void forward(String text) {
      client.queue("orders", String.class).add(text);
      if (text.equals("bad")) {
        throw new IllegalArgumentException(text);
      }
    }
  }

  @Test
  void aTransactionalListenerAddsOnlyIfItSucceeds() {
    withDatabase()
        .withBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(database))
        .withBean(Forwarder.class)
        .run(
            app -> {
              assertThat(Apps.work(app, "inbox", "bad").status())
                  .isEqualTo(JobOutcome.Status.FAILED);
              Apps.work(app, "inbox", "good");
            });

    assertThat(shop.sent()).containsExactly("good");
  }

  @Test
  void aStartWithoutAUsableTableSaysWhatToDo() {
    withDatabase()
        .withPropertyValues("millrace.outbox.table=missing", "millrace.outbox.create-table=false")
        .run(app -> assertThat(app).getFailure().hasMessageContaining("CREATE TABLE missing"));
    withDatabase()
        .withBean("second", DataSource.class, HikariDataSource::new)
        .run(app -> assertThat(app).getFailure().hasMessageContaining("outbox.data-source"));
  }

  private ApplicationContextRunner withDatabase() {
    return Apps.on(server)
        .withInitializer(app -> app.getBeanFactory().registerSingleton("dataSource", database));
  }
}
