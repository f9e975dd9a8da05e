package dev.millrace.spring.internal.health;

import java.util.function.Supplier;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Gives a {@link HealthReport} to Spring Boot 4. */
public final class Boot4HealthIndicator implements HealthIndicator {
  private final Supplier<HealthReport> reports;

  public Boot4HealthIndicator(Supplier<HealthReport> reports) {
    this.reports = reports;
  }

  @Override
  public Health health() {
    HealthReport report = reports.get();
    return (report.up() ? Health.up() : Health.down()).withDetails(report.details()).build();
  }
}
