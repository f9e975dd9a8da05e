package dev.millrace.client.internal.payload;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.std.NumberDeserializers.NumberDeserializer;
import com.fasterxml.jackson.databind.deser.std.StdScalarDeserializer;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.TypeDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashSet;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** Makes the mapper of a client that was given none. It reads back all that it writes. */
public final class DefaultMapper {
  private static final String MODULE_NAME = "dev.millrace.client";

  /** No more digits are needed to tell any two doubles apart. */
  private static final int DOUBLE_DIGITS = 17;

  /** A double keeps any decimal of so many digits. */
  private static final int SAFE_DIGITS = 15;

  private DefaultMapper() {}

  /** It passes over unknown fields, so producers can be upgraded before workers. */
  public static ObjectMapper create() {
    ObjectMapper mapper =
        JsonMapper.builder(unlimitedFactory())
            // These two are named, because merging jars often loses their service files.
            .addModules(new JavaTimeModule(), new Jdk8Module())
            .addModule(
                new SimpleModule(MODULE_NAME)
                    .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
                    .addKeySerializer(ZonedDateTime.class, new ZonedKey())
                    .addDeserializer(Number.class, new ExactNumber()))
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .disable(SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();
    LegacyTimes.addTo(mapper);
    addModulesOnClassPath(mapper);
    return mapper;
  }

  /** Whether {@link #create} made this mapper. */
  static boolean made(ObjectMapper mapper) {
    return mapper.getRegisteredModuleIds().contains(MODULE_NAME);
  }

  /** A module that another library brought along may not load, which must not stop the client. */
  private static void addModulesOnClassPath(ObjectMapper mapper) {
    var modules = ServiceLoader.load(Module.class).iterator();
    // A loader need not get past a fault, so the tries are bounded.
    for (int faultsLeft = 100; faultsLeft > 0; ) {
      try {
        if (!modules.hasNext()) {
          return;
        }
        mapper.registerModule(modules.next());
      } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
        faultsLeft--;
        LoggerFactory.getLogger("dev.millrace.client.JobClient")
            .warn("Passing over a Jackson module that does not load: {}", e.toString());
      }
    }
  }

  /** The broker's limits bound a payload. Nesting stays limited, as it is in writing too. */
  private static JsonFactory unlimitedFactory() {
    JsonFactory factory = new JsonFactory();
    try {
      factory.setStreamReadConstraints(
          StreamReadConstraints.builder()
              .maxStringLength(Integer.MAX_VALUE)
              .maxNumberLength(Integer.MAX_VALUE)
              .build());
      factory.setStreamReadConstraints(
          factory.streamReadConstraints().rebuild().maxNameLength(Integer.MAX_VALUE).build());
    } catch (LinkageError ignored) {
      // The application's Jackson is older than that limit. They came with 2.15 and 2.16.
    }
    return factory;
  }

  /** Jackson's own leaves the zone out of a map's key. */
  private static final class ZonedKey extends JsonSerializer<ZonedDateTime> {
    @Override
    public void serialize(ZonedDateTime key, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      out.writeFieldName(DateTimeFormatter.ISO_ZONED_DATE_TIME.format(key));
    }
  }

  /** Where no type of number is declared, one that no double could hold stays a decimal. */
  private static final class ExactNumber extends StdScalarDeserializer<Number> {
    private static final long serialVersionUID = 1;

    ExactNumber() {
      super(Number.class);
    }

    @Override
    public Object deserializeWithType(
        JsonParser in, DeserializationContext context, TypeDeserializer types) throws IOException {
      return NumberDeserializer.instance.deserializeWithType(in, context, types);
    }

    @Override
    public Number deserialize(JsonParser in, DeserializationContext context) throws IOException {
      if (!in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
        return (Number) NumberDeserializer.instance.deserialize(in, context);
      }
      String text = in.getText();
      double near = Double.parseDouble(text);
      BigDecimal exact = new BigDecimal(text);
      boolean inRange = Double.isFinite(near) && (near != 0 || exact.signum() == 0);
      // Java 17 writes some doubles with a digit more than they need.
      if (inRange && (roundsTo(near, exact) || text.equals(Double.toString(near)))) {
        return near;
      }
      return exact;
    }

    private static boolean roundsTo(double near, BigDecimal exact) {
      int digits = exact.precision();
      return digits <= SAFE_DIGITS
          || (digits <= DOUBLE_DIGITS
              && new BigDecimal(near).round(new MathContext(digits)).compareTo(exact) == 0);
    }
  }
}
