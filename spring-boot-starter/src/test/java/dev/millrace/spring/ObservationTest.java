package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.client.JobInterceptor;
import dev.millrace.client.JobQueue;
import dev.millrace.client.PendingAdd;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.boot.actuate.autoconfigure.observation.ObservationAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.tracing.BraveAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.tracing.MicrometerTracingAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

@MillraceTest
class ObservationTest {
  MillraceServer server;

  static class Listener {
    @JobListener("mail")
    String traceId(String text) throws IOException {
      if (text.equals("bad")) {
        throw new IOException(text);
      }
      return MDC.get("traceId");
    }
  }

  @Test
  void aTraceReachesTheListenersLogContextDirectlyAndThroughTheOutbox() {
    try (HikariDataSource database = Shop.newDatabase()) {
      TransactionTemplate transactions =
          new TransactionTemplate(new JdbcTransactionManager(database));
      observed()
          .withInitializer(app -> app.getBeanFactory().registerSingleton("dataSource", database))
          .run(
              app -> {
                JobQueue<String> mail = Apps.queue(app, "mail");
                Observation.createNotStarted("request", app.getBean(ObservationRegistry.class))
                    .observeChecked(
                        () -> {
                          String[] ids = {
                            mail.add("a"), transactions.execute(unused -> mail.add("b"))
                          };
                          assertThat(MDC.get("traceId")).isNotBlank();
                          for (String id : ids) {
                            assertThat(mail.await(id, Duration.ofMinutes(1)).result(String.class))
                                .contains(MDC.get("traceId"));
                          }
                        });
              });
    }
  }

  @Test
  void addsAndCallsAreTimedByQueueAndError() {
    observed()
        .run(
            app -> {
              Apps.work(app, "mail", "good");
              Apps.work(app, "mail", "bad");

              MeterRegistry meters = app.getBean(MeterRegistry.class);
              assertThat(meters.get("millrace.add").tag("queue", "mail").timer().count())
                  .isEqualTo(2);
              for (String error : new String[] {"none", "IOException"}) {
                assertThat(
                        meters
                            .get("millrace.process")
                            .tags("queue", "mail", "error", error)
                            .timer()
                            .count())
                    .isOne();
              }
            });
  }

  @Test
  void anInterceptorBeanIsUsed() {
    JobInterceptor tenant =
        new JobInterceptor() {
          @Override
          public void beforeAdd(PendingAdd add) {
            add.header("tenant", "acme");
          }
        };
    Apps.on(server)
        .withBean(JobInterceptor.class, () -> tenant)
        .run(
            app -> {
              JobQueue<String> mail = Apps.queue(app, "mail");
              assertThat(mail.get(mail.add("a")).orElseThrow().headers())
                  .containsEntry("tenant", "acme");
            });
  }

  private ApplicationContextRunner observed() {
    return Apps.on(server)
        .withBean(Listener.class)
        .withBean(SimpleMeterRegistry.class, SimpleMeterRegistry::new)
        .withConfiguration(
            AutoConfigurations.of(
                ObservationAutoConfiguration.class,
                BraveAutoConfiguration.class,
                MicrometerTracingAutoConfiguration.class));
  }
}
