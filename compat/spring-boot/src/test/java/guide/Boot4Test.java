package guide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.JobClient;
import dev.millrace.spring.test.MillraceSpringTest;
import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.jackson.JacksonComponent;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;

/** The parts of the starter that depend on the version of Spring Boot. */
@MillraceSpringTest
class Boot4Test {
  record Code(String text) {}

  @Autowired JobClient jobs;
  @Autowired HealthEndpoint health;
  @Autowired MeterRegistry meters;

  @Test
  void theApplicationsJackson3ComponentsWritePayloads() {
    var codes = jobs.queue("codes", Code.class);

    assertThat(codes.get(codes.add(new Code("abc"))).orElseThrow().payload())
        .isEqualTo(new Code("ABC"));
  }

  @Test
  void actuatorHasItsHealthAndMetrics() {
    jobs.queue("timed", String.class).add("a");

    assertThat(health.healthForPath("millrace").getStatus().getCode()).isEqualTo("UP");
    assertThat(meters.get("millrace.add").tag("queue", "timed").timer().count()).isOne();
  }
}

/** It is not nested, since a component scan passes over the classes inside a test. */
@JacksonComponent
class UpperCase extends ValueSerializer<Boot4Test.Code> {
  @Override
  public void serialize(Boot4Test.Code code, JsonGenerator out, SerializationContext unused) {
    out.writeRawValue("{\"text\":\"%S\"}".formatted(code.text()));
  }
}
