package dev.millrace.spring.internal.autoconfigure;

import dev.millrace.client.JobClient;
import dev.millrace.spring.internal.health.Boot3HealthIndicator;
import dev.millrace.spring.internal.health.Boot4HealthIndicator;
import dev.millrace.spring.internal.health.HealthReport;
import java.util.Map;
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
  private static HealthReport report(JobClient client) {
    boolean connected = client.isConnected();
    return new HealthReport(connected, Map.of("connected", connected));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static class Boot3 {
    @Bean
    @ConditionalOnMissingBean(name = "millraceHealthIndicator")
    Boot3HealthIndicator millraceHealthIndicator(JobClient client) {
      return new Boot3HealthIndicator(() -> report(client));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  @ConditionalOnMissingClass("org.springframework.boot.actuate.health.HealthIndicator")
  static class Boot4 {
    @Bean
    @ConditionalOnMissingBean(name = "millraceHealthIndicator")
    Boot4HealthIndicator millraceHealthIndicator(JobClient client) {
      return new Boot4HealthIndicator(() -> report(client));
    }
  }
}
