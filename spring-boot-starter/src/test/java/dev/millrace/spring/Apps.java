package dev.millrace.spring;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobOutcome;
import dev.millrace.client.JobQueue;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.spring.internal.autoconfigure.MillraceAutoConfiguration;
import java.time.Duration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Small applications for the tests. */
final class Apps {
  private Apps() {}

  static ApplicationContextRunner bare() {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(MillraceAutoConfiguration.class));
  }

  static ApplicationContextRunner on(MillraceServer server) {
    return bare().withPropertyValues("millrace.url=" + server.url());
  }

  static JobQueue<String> queue(ApplicationContext app, String name) {
    return app.getBean(JobClient.class).queue(name, String.class);
  }

  /** Adds a job with this text as its payload, and waits for its end. */
  static JobOutcome work(ApplicationContext app, String name, String payload) throws Exception {
    JobQueue<String> queue = queue(app, name);
    return queue.await(queue.add(payload), Duration.ofMinutes(1));
  }
}
