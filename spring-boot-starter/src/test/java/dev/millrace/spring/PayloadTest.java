package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import java.math.BigDecimal;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import tools.jackson.databind.json.JsonMapper;

/** Payloads behave alike with either version of Jackson. */
@MillraceTest
class PayloadTest {
  MillraceServer server;

  record Price(BigDecimal amount) {}

  interface PriceMixin {
    @JsonProperty("eur")
    BigDecimal amount();
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
  @JsonSubTypes(@JsonSubTypes.Type(Paid.class))
  interface Event {}

  record Paid(ZonedDateTime at, String note) implements Event {}

  record Unreadable(Runnable task) {}

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void theApplicationsModulesShapeThem(int jackson) {
    withJackson(jackson)
        .run(
            app -> {
              Price price = new Price(new BigDecimal("1.10"));
              String id = roundTrip(app, price, new TypeReference<>() {});
              assertThat(Apps.queue(app, "q").get(id).orElseThrow().payload())
                  .isEqualTo("{\"eur\":1.10}");
            });
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void theyArriveWholeOrAreRefused(int jackson) {
    Event paid = new Paid(ZonedDateTime.parse("2030-06-01T00:30+09:00[Asia/Tokyo]"), "né 😀");
    withJackson(jackson)
        .run(
            app -> {
              roundTrip(app, paid, new TypeReference<Event>() {});
              roundTrip(app, List.of(paid), new TypeReference<List<Event>>() {});
              roundTrip(app, new Event[] {paid}, new TypeReference<Event[]>() {});
              roundTrip(app, Map.of(7L, paid), new TypeReference<Map<Long, Event>>() {});
              roundTrip(app, 7L, new TypeReference<Long>() {});
              roundTrip(app, Map.of("a", List.of(1)), new TypeReference<Object>() {});

              JobClient client = app.getBean(JobClient.class);
              assertThatIllegalArgumentException()
                  .isThrownBy(
                      () -> client.queue("q", Unreadable.class).add(new Unreadable(() -> {})))
                  .withMessageContaining("Runnable");
            });
  }

  private ApplicationContextRunner withJackson(int version) {
    return version == 2
        ? Apps.on(server)
            .withBean(
                SimpleModule.class,
                () -> new SimpleModule().setMixInAnnotation(Price.class, PriceMixin.class))
        : Apps.on(server)
            .withBean(JsonMapper.class, JsonMapper::new)
            .withBean(
                tools.jackson.databind.JacksonModule.class,
                () ->
                    new tools.jackson.databind.module.SimpleModule()
                        .setMixInAnnotation(Price.class, PriceMixin.class));
  }

  private static <T> String roundTrip(ApplicationContext app, T payload, TypeReference<T> type) {
    JobQueue<T> queue = app.getBean(JobClient.class).queue("q", type);
    String id = queue.add(payload);
    assertThat(queue.get(id).orElseThrow().payload()).isEqualTo(payload);
    return id;
  }
}
