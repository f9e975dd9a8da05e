package dev.millrace.spring.internal.autoconfigure;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobInterceptor;
import dev.millrace.client.internal.outbox.Outbox;
import dev.millrace.client.internal.outbox.OutboxSlot;
import dev.millrace.client.transport.NetworkTransport;
import dev.millrace.client.transport.Transport;
import dev.millrace.spring.internal.config.MillraceProperties;
import dev.millrace.spring.internal.config.SetupException;
import dev.millrace.spring.internal.connection.BrokerAccess;
import dev.millrace.spring.internal.connection.EmbeddedBroker;
import dev.millrace.spring.internal.json.PayloadMappers;
import dev.millrace.spring.internal.listener.Listeners;
import dev.millrace.spring.internal.observation.JobObservations;
import dev.millrace.spring.internal.outbox.OutboxRelay;
import io.micrometer.observation.ObservationRegistry;
import java.nio.file.Path;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;

/** Gives an application a {@link JobClient}, and workers for its annotated methods. */
// It comes last, so that the outbox finds a DataSource whichever auto-configuration makes it.
@AutoConfiguration
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ConditionalOnProperty(name = "millrace.enabled", matchIfMissing = true)
@EnableConfigurationProperties(MillraceProperties.class)
@Import({OutboxConfiguration.class, HealthConfiguration.class})
public class MillraceAutoConfiguration {
  @Bean
  @ConditionalOnMissingBean({BrokerAccess.class, JobClient.class})
  BrokerAccess millraceBroker(MillraceProperties properties) {
    String url = properties.url();
    if (url != null && !url.isBlank()) {
      return () -> new NetworkTransport(url);
    }
    Path directory = properties.embedded().dir();
    if (directory == null) {
      throw new SetupException(
          "Millrace has not been told where its broker is.",
          "Set millrace.url to a server, such as redis://localhost:6379, or millrace.embedded.dir"
              + " to a directory for a broker inside this application. In a test, use"
              + " @MillraceSpringTest.");
    }
    return new EmbeddedBroker(directory, properties.embedded());
  }

  @Bean
  @ConditionalOnMissingBean(JobClient.class)
  Transport millraceTransport(BrokerAccess broker) {
    return broker.connect();
  }

  @Bean
  @ConditionalOnMissingBean
  JobClient jobClient(
      Transport millraceTransport,
      ObjectProvider<Outbox> outbox,
      ObjectProvider<ObservationRegistry> observations,
      ObjectProvider<JobInterceptor> interceptors,
      ListableBeanFactory beans) {
    JobClient client = JobClient.on(millraceTransport, PayloadMappers.create(beans));
    outbox.ifAvailable(client.unwrap(OutboxSlot.class)::set);
    observations.ifUnique(registry -> client.intercept(new JobObservations(registry)));
    interceptors.orderedStream().forEach(client::intercept);
    return client;
  }

  @Bean
  Listeners millraceListeners(
      ConfigurableApplicationContext context,
      JobClient client,
      MillraceProperties properties,
      ObjectProvider<OutboxRelay> outbox) {
    Listeners listeners = new Listeners(context, client, properties);
    // A job gets its queue's defaults as it arrives, so they must reach the broker first.
    outbox.ifAvailable(relay -> relay.beforeSending(listeners::configureQueueOf));
    return listeners;
  }
}
