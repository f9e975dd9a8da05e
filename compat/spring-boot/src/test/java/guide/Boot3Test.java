package guide;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import dev.millrace.client.JobClient;
import dev.millrace.spring.test.MillraceSpringTest;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.actuate.health.HealthEndpoint;
import org.springframework.boot.jackson.JsonComponent;

/** The parts of the starter that depend on the version of Spring Boot. */
@MillraceSpringTest
class Boot3Test {
  record Code(String text) {}

  @Autowired JobClient jobs;
  @Autowired HealthEndpoint health;
  @Autowired MeterRegistry meters;

  @Test
  void theApplicationsJackson2ComponentsWritePayloads() {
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
@JsonComponent
class UpperCase extends JsonSerializer<Boot3Test.Code> {
  @Override
  public void serialize(Boot3Test.Code code, JsonGenerator out, SerializerProvider unused)
      throws IOException {
    out.writeRawValue("{\"text\":\"%S\"}".formatted(code.text()));
  }
}
