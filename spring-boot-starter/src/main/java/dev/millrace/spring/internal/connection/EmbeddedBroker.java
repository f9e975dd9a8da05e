package dev.millrace.spring.internal.connection;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.Transport;
import dev.millrace.server.RespServer;
import dev.millrace.server.dashboard.Dashboard;
import dev.millrace.spring.internal.config.MillraceProperties;
import dev.millrace.spring.internal.config.SetupException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A durable broker inside the application, with the Redis port and dashboard that it is given. */
public final class EmbeddedBroker implements BrokerAccess, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedBroker.class);

  private static final String FLAGS_REMEDY =
      """
      For a jar that is run with java -jar, put these entries in its manifest:

          Add-Opens: java.base/java.lang.reflect
          Add-Exports: java.base/sun.nio.ch java.base/jdk.internal.ref

      With Maven, they go in maven-jar-plugin's <archive><manifestEntries>. With Gradle, they go \
      in bootJar's manifest.attributes. In an IDE, or for spring-boot:run and bootRun, give the \
      JVM these arguments:

          --add-opens=java.base/java.lang.reflect=ALL-UNNAMED
          --add-exports=java.base/sun.nio.ch=ALL-UNNAMED
          --add-exports=java.base/jdk.internal.ref=ALL-UNNAMED
      """;

  private final Broker broker;
  private @Nullable RespServer server;
  private @Nullable Dashboard dashboard;

  public EmbeddedBroker(Path directory, MillraceProperties.Embedded settings) {
    broker = open(directory, settings);
    try {
      if (settings.port() != null) {
        server = RespServer.startAsConfigured(broker);
        LOG.info("Millrace serves Redis clients at {}", server.addresses());
      }
      if (settings.dashboardPort() != null) {
        dashboard = Dashboard.start(broker, settings.dashboardPort());
        LOG.info("Millrace's dashboard is at {}", dashboard.url());
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private static Broker open(Path directory, MillraceProperties.Embedded settings) {
    BrokerBuilder builder = Broker.builder();
    try {
      settings.config().forEach(builder::config);
      if (settings.port() != null) {
        builder.config("port", settings.port().toString());
      }
    } catch (IllegalArgumentException e) {
      throw new SetupException(
          "The embedded broker refuses a setting: " + e.getMessage() + ".",
          "Correct it under millrace.embedded.",
          e);
    }
    try {
      return builder.directory(directory).build();
    } catch (JournalException e) {
      if (String.valueOf(e.getMessage()).contains("=ALL-UNNAMED")) {
        throw new SetupException(
            "The embedded broker needs access to parts of the JDK that this JVM has not opened.",
            FLAGS_REMEDY,
            e);
      }
      throw e;
    }
  }

  @Override
  public Transport connect() {
    return new InProcessTransport(broker);
  }

  @Override
  public void close() {
    if (dashboard != null) {
      dashboard.close();
    }
    if (server != null) {
      server.close();
    }
    broker.close();
  }
}
