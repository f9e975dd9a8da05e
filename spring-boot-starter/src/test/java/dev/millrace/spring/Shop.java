package dev.millrace.spring;

import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobDetails;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.spring.internal.autoconfigure.MillraceAutoConfiguration;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance of an application that has a database. It polls only at its start unless told. */
final class Shop implements AutoCloseable {
  final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
  final JdbcTemplate jdbc;
  final JobClient client;
  final JobQueue<String> orders;
  private final JdbcTransactionManager transactions;

  Shop(MillraceServer server, DataSource database, String... properties) {
    TestPropertyValues.of("millrace.url=" + server.url(), "millrace.outbox.poll-interval=1h")
        .and(properties)
        .applyTo(context);
    context.getBeanFactory().registerSingleton("dataSource", database);
    context.register(MillraceAutoConfiguration.class);
    context.refresh();
    jdbc = new JdbcTemplate(database);
    transactions = new JdbcTransactionManager(database);
    client = context.getBean(JobClient.class);
    orders = client.queue("orders", String.class);
  }

  /** An empty H2 database, or the one that the system property {@code database.url} names. */
  static HikariDataSource newDatabase() {
    HikariDataSource database = new HikariDataSource();
    database.setJdbcUrl(
        System.getProperty(
            "database.url", "jdbc:h2:mem:" + UUID.randomUUID() + ";LOCK_TIMEOUT=60000"));
    new JdbcTemplate(database).execute("DROP TABLE IF EXISTS millrace_outbox");
    return database;
  }

  void commit(Runnable work) {
    commit(TransactionDefinition.PROPAGATION_REQUIRED, work);
  }

  void commit(int propagation, Runnable work) {
    template(propagation).executeWithoutResult(unused -> work.run());
  }

  void rollBack(int propagation, Runnable work) {
    template(propagation)
        .executeWithoutResult(
            transaction -> {
              work.run();
              transaction.setRollbackOnly();
            });
  }

  TransactionTemplate template(int propagation) {
    TransactionTemplate template = new TransactionTemplate(transactions);
    template.setPropagationBehavior(propagation);
    return template;
  }

  /** The payloads of the waiting jobs, once all that can be sent has been. */
  List<String> sent() {
    orders.cancel("a change waits for the outbox");
    return orders.list(JobState.WAITING, 0, 10_000).items().stream()
        .map(JobDetails::payload)
        .toList();
  }

  long rows() {
    return jdbc.queryForObject("SELECT COUNT(*) FROM millrace_outbox", Long.class);
  }

  @Override
  public void close() {
    context.close();
  }
}
