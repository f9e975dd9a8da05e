package dev.millrace.spring.internal.json;

import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.client.internal.payload.DefaultMapper;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Makes the mapper for payloads and results. It has the application's modules, but not the settings
 * of the application's own mapper: those shape a web API, and a change to them must not make the
 * stored jobs unreadable.
 */
public final class PayloadMappers {
  private PayloadMappers() {}

  /** Uses Jackson 3 if the application has a mapper of that version, as Spring Boot 4 gives it. */
  public static ObjectMapper create(ListableBeanFactory beans) {
    if (ClassUtils.isPresent(
            "tools.jackson.databind.ObjectMapper", PayloadMappers.class.getClassLoader())
        && Jackson3.isUsedBy(beans)) {
      return Jackson3.create(beans);
    }
    return DefaultMapper.create()
        .registerModules(beans.getBeanProvider(Module.class).orderedStream().toList());
  }

  /** A class of its own, so that it is loaded only where Jackson 3 is present. */
  private static final class Jackson3 {
    static boolean isUsedBy(ListableBeanFactory beans) {
      return beans.getBeanNamesForType(tools.jackson.databind.ObjectMapper.class).length > 0;
    }

    /** The settings are those of the client's default mapper. */
    static ObjectMapper create(ListableBeanFactory beans) {
      StreamReadConstraints unlimited =
          StreamReadConstraints.builder()
              .maxStringLength(Integer.MAX_VALUE)
              .maxNumberLength(Integer.MAX_VALUE)
              .maxNameLength(Integer.MAX_VALUE)
              .build();
      return Jackson3Bridge.to(
          JsonMapper.builder(JsonFactory.builder().streamReadConstraints(unlimited).build())
              .findAndAddModules()
              .addModules(beans.getBeanProvider(JacksonModule.class).orderedStream().toList())
              .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
              .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
              // A field that a newer worker has added is missing from the jobs that are waiting.
              .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
              .build());
    }
  }
}
