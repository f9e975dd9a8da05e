package dev.millrace.client.internal.payload;

import static java.time.format.DateTimeFormatter.ISO_ZONED_DATE_TIME;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.std.DateDeserializers.CalendarDeserializer;
import com.fasterxml.jackson.databind.deser.std.DateDeserializers.SqlDateDeserializer;
import com.fasterxml.jackson.databind.deser.std.DateDeserializers.TimestampDeserializer;
import com.fasterxml.jackson.databind.module.SimpleDeserializers;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.CalendarSerializer;
import com.fasterxml.jackson.databind.ser.std.DateSerializer;
import com.fasterxml.jackson.databind.ser.std.SqlDateSerializer;
import java.io.IOException;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.function.Function;

/**
 * Keeps what Jackson drops from the time classes that came before {@code java.time}. Each class
 * here extends Jackson's own, which takes over for a field with {@code JsonFormat}.
 */
@SuppressWarnings({"serial", "JavaUtilDate"}) // Dates are its subject, and nothing serializes it.
final class LegacyTimes {
  private LegacyTimes() {}

  static void addTo(ObjectMapper mapper) {
    SimpleModule module = new SimpleModule(LegacyTimes.class.getName());
    module.addSerializer(Calendar.class, new CalendarWriter());
    module.setDeserializers(
        new SimpleDeserializers(
            Map.of(
                Calendar.class, new CalendarReader(),
                GregorianCalendar.class, new CalendarReader())));
    if (ModuleLayer.boot().findModule("java.sql").isPresent()) {
      module
          .addSerializer(Timestamp.class, new TimestampWriter())
          .addDeserializer(Timestamp.class, new TimestampReader())
          .addSerializer(java.sql.Date.class, new SqlDateWriter())
          .addDeserializer(java.sql.Date.class, new SqlDateReader());
    }
    mapper.registerModule(module);
  }

  /** Empty if the value is not text of that form, and so is left to Jackson. */
  private static <T> Optional<T> parse(JsonParser in, Function<String, T> parser)
      throws IOException {
    try {
      return in.hasToken(JsonToken.VALUE_STRING)
          ? Optional.of(parser.apply(in.getText()))
          : Optional.empty();
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  /** Jackson moves a calendar to UTC. */
  private static final class CalendarWriter extends CalendarSerializer {
    @Override
    public void serialize(Calendar value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      ZonedDateTime time = value.toInstant().atZone(value.getTimeZone().toZoneId());
      out.writeString(ISO_ZONED_DATE_TIME.format(time));
    }
  }

  private static final class CalendarReader extends CalendarDeserializer {
    @Override
    public Calendar deserialize(JsonParser in, DeserializationContext context) throws IOException {
      Optional<ZonedDateTime> time = parse(in, ZonedDateTime::parse);
      if (time.isEmpty()) {
        return super.deserialize(in, context);
      }
      Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone(time.get().getZone()));
      calendar.setTimeInMillis(time.get().toInstant().toEpochMilli());
      return calendar;
    }
  }

  /** Jackson keeps only milliseconds. */
  private static final class TimestampWriter extends DateSerializer {
    @Override
    public void serialize(Date value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (value.toInstant().equals(Instant.ofEpochMilli(value.getTime()))) {
        super.serialize(value, out, provider);
      } else {
        out.writeString(value.toInstant().toString());
      }
    }
  }

  private static final class TimestampReader extends TimestampDeserializer {
    @Override
    public Timestamp deserialize(JsonParser in, DeserializationContext context) throws IOException {
      Optional<ZonedDateTime> exact = parse(in, ZonedDateTime::parse);
      Timestamp value = super.deserialize(in, context);
      exact.ifPresent(time -> value.setNanos(time.getNano()));
      return value;
    }
  }

  /** Jackson drops the time of day, which a date made from milliseconds has. */
  private static final class SqlDateWriter extends SqlDateSerializer {
    @Override
    public void serialize(java.sql.Date value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (java.sql.Date.valueOf(value.toLocalDate()).equals(value)) {
        super.serialize(value, out, provider);
      } else {
        provider.defaultSerializeDateValue(value, out);
      }
    }
  }

  /** Jackson reads a day as its midnight in UTC, which is the day before in the west. */
  private static final class SqlDateReader extends SqlDateDeserializer {
    @Override
    public java.sql.Date deserialize(JsonParser in, DeserializationContext context)
        throws IOException {
      Optional<LocalDate> day = parse(in, LocalDate::parse);
      return day.isPresent() ? java.sql.Date.valueOf(day.get()) : super.deserialize(in, context);
    }
  }
}
