package dev.millrace.spring.internal.autoconfigure;

import dev.millrace.client.JobClient;
import dev.millrace.spring.internal.health.Boot3HealthIndicator;
import dev.millrace.spring.internal.health.Boot4HealthIndicator;
import dev.millrace.spring.internal.health.HealthReport;
import dev.millrace.spring.internal.outbox.OutboxRelay;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator, for whichever Actuator the application has. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnExpression(
    "${management.health.millrace.enabled:${management.health.defaults.enabled:true}}")
class HealthConfiguration {
  private static HealthReport report(JobClient client, ObjectProvider<OutboxRelay> outbox) {
    boolean connected = client.isConnected();
    Map<String, Object> details = new TreeMap<>(Map.of("connected", connected));
    outbox.ifAvailable(relay -> details.put("outbox", relay.backlog()));
    return new HealthReport(connected, details);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static class Boot3 {
    @Bean
    @ConditionalOnMissingBean(name = "millraceHealthIndicator")
    Boot3HealthIndicator millraceHealthIndicator(
        JobClient client, ObjectProvider<OutboxRelay> outbox) {
      return new Boot3HealthIndicator(() -> report(client, outbox));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  @ConditionalOnMissingClass("org.springframework.boot.actuate.health.HealthIndicator")
  static class Boot4 {
    @Bean
    @ConditionalOnMissingBean(name = "millraceHealthIndicator")
    Boot4HealthIndicator millraceHealthIndicator(
        JobClient client, ObjectProvider<OutboxRelay> outbox) {
      return new Boot4HealthIndicator(() -> report(client, outbox));
    }
  }
}
