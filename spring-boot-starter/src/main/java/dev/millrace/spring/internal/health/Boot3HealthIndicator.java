package dev.millrace.spring.internal.health;

import java.util.function.Supplier;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;

/** Gives a {@link HealthReport} to Spring Boot 3. */
public final class Boot3HealthIndicator implements HealthIndicator {
  private final Supplier<HealthReport> reports;

  public Boot3HealthIndicator(Supplier<HealthReport> reports) {
    this.reports = reports;
  }

  @Override
  public Health health() {
    HealthReport report = reports.get();
    return (report.up() ? Health.up() : Health.down()).withDetails(report.details()).build();
  }
}
