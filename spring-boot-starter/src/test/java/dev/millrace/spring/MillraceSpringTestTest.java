package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.spring.internal.autoconfigure.MillraceAutoConfiguration;
import dev.millrace.spring.test.MillraceSpringTest;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.transaction.support.TransactionTemplate;

@MillraceSpringTest(properties = {"millrace.embedded.dir=/dev/null", "spring.main.banner-mode=off"})
class MillraceSpringTestTest {
  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({
    MillraceAutoConfiguration.class,
    DataSourceAutoConfiguration.class,
    DataSourceTransactionManagerAutoConfiguration.class,
    TransactionAutoConfiguration.class
  })
  static class App {
    @RecurringJob(value = "weekly", every = "7d")
    void weekly() {}

    @JobListener("echo")
    String echo(String text) {
      return text;
    }
  }

  @Autowired MillraceServer server;
  @Autowired JobClient client;
  @Autowired TransactionTemplate transactions;

  @Test
  void anAssertionSeesTheJobsThatAFaultKeptInTheOutbox() {
    server.on("JOB.MADD").fail("OOM no room");
    transactions.executeWithoutResult(unused -> client.queue("held", String.class).add("a"));
    server.assertNothingEnqueued("held");

    server.clearFaults();

    server.assertEnqueued("held", "a");
  }

  @Test
  void aRunIncludesTheJobsThatWereCommittedInAnOutage() {
    server.stop();
    while (client.isConnected()) {
      Thread.onSpinWait();
    }
    transactions.executeWithoutResult(unused -> client.queue("echo", String.class).add("a"));
    server.restart();

    server.runUntilIdle();

    assertThat(server.call("QUEUE.COUNTS", "echo").asMap().get("completed").asLong()).isOne();
  }

  @RepeatedTest(2)
  void eachTestFindsTheSetUpAndNothingThatTheLastOneLeft() throws Exception {
    JobQueue<String> unworked = client.queue("unworked", String.class);
    JobQueue<String> echo = client.queue("echo", String.class);
    assertThat(client.queue("weekly", String.class).schedules().get("weekly")).isPresent();
    assertThat(echo.await(echo.add("hi"), Duration.ofMinutes(1)).result(String.class))
        .contains("hi");

    transactions.executeWithoutResult(unused -> unworked.add("sent"));
    assertThat(unworked.counts()).containsEntry(JobState.WAITING, 1L);

    server.on("JOB.MADD").fail("OOM no room");
    transactions.executeWithoutResult(unused -> unworked.add("left in the outbox"));
  }
}
