package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobState;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.context.ApplicationContext;

@MillraceTest
class ConnectionTest {
  @Test
  void anEmbeddedBrokerKeepsItsJobsAndServesItsPorts(@TempDir Path directory) throws IOException {
    var embedded = Apps.bare().withPropertyValues("millrace.embedded.dir=" + directory);
    embedded.run(app -> Apps.queue(app, "mail").add("hello"));

    int port;
    int dashboardPort;
    try (ServerSocket one = freePort();
        ServerSocket other = freePort()) {
      port = one.getLocalPort();
      dashboardPort = other.getLocalPort();
    }
    embedded
        .withPropertyValues(
            "millrace.embedded.port=" + port,
            "millrace.embedded.dashboard-port=" + dashboardPort,
            "millrace.embedded.config.dashboard-bind=127.0.0.1")
        .run(
            app -> {
              try (JobClient remote = JobClient.connect("redis://127.0.0.1:" + port)) {
                assertThat(remote.queue("mail", String.class).counts())
                    .containsEntry(JobState.WAITING, 1L);
              }
              URI metrics = URI.create("http://127.0.0.1:" + dashboardPort + "/metrics");
              assertThat(metrics.toURL().openStream()).asString(UTF_8).contains("\"mail\"");
            });
  }

  @Test
  void aUrlTakesPrecedenceOverADirectory(MillraceServer server, @TempDir Path directory) {
    Apps.on(server)
        .withPropertyValues("millrace.embedded.dir=" + directory)
        .run(app -> Apps.queue(app, "mail").add("hello"));

    assertThat(server.exists("mail")).isTrue();
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aMissingOrMisspeltPropertyStopsTheStart(@TempDir Path directory) {
    Apps.bare()
        .run(app -> assertThat(app).getFailure().hasStackTraceContaining("Set millrace.url"));
    var embedded = Apps.bare().withPropertyValues("millrace.embedded.dir=" + directory);
    embedded
        .withPropertyValues("millrace.listener.concurency=2")
        .run(app -> assertThat(app).getFailure().hasStackTraceContaining("concurency"));
    embedded
        .withPropertyValues("millrace.embedded.config.maxmemroy=1gb")
        .run(app -> assertThat(app).getFailure().hasStackTraceContaining("'maxmemroy'"));
  }

  @Test
  void healthSaysWhetherTheBrokerAnswers(MillraceServer server) {
    Apps.on(server).run(app -> assertThat(status(app)).isEqualTo(Status.UP));
    server.stop();
    Apps.on(server).run(app -> assertThat(status(app)).isEqualTo(Status.DOWN));
    Apps.on(server)
        .withPropertyValues("management.health.defaults.enabled=false")
        .run(app -> assertThat(app).doesNotHaveBean(HealthIndicator.class));
  }

  private static Status status(ApplicationContext app) {
    return app.getBean(HealthIndicator.class).health().getStatus();
  }

  private static ServerSocket freePort() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }
}
