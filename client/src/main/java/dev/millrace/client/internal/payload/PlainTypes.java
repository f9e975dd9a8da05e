package dev.millrace.client.internal.payload;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Tells the types of which the default mapper can read every value back, so that their adds need
 * not try it. These are text, numbers, times and enums, and lists and records of those. Whatever
 * could make Jackson do something else, such as an annotation, rules a type out.
 */
final class PlainTypes {
  /** This bounds the search, and rules out a type that contains itself. */
  private static final int MAX_DEPTH = 5;

  private static final Set<Class<?>> SCALARS =
      Set.of(
          String.class,
          Boolean.class,
          Short.class,
          Integer.class,
          Long.class,
          Float.class,
          Double.class,
          BigInteger.class,
          BigDecimal.class,
          UUID.class,
          Duration.class,
          Instant.class,
          LocalDate.class,
          LocalTime.class,
          LocalDateTime.class,
          OffsetDateTime.class,
          ZonedDateTime.class);
  private static final Set<Class<?>> HOLDERS = Set.of(List.class, Set.class, Optional.class);

  private PlainTypes() {}

  static boolean includes(JavaType type) {
    return isPlain(type, MAX_DEPTH);
  }

  private static boolean isPlain(JavaType type, int depth) {
    Class<?> raw = type.getRawClass();
    if (raw.isPrimitive() || SCALARS.contains(raw)) {
      return true;
    }
    if (depth == 0) {
      return false;
    }
    if (raw.isArray()) {
      return isPlain(type.getContentType(), depth - 1);
    }
    if (HOLDERS.contains(raw)) {
      return isPlain(type.containedTypeOrUnknown(0), depth - 1);
    }
    if (raw.isEnum()) {
      return isBare(raw);
    }
    return raw.isRecord()
        && isBare(raw)
        && Arrays.stream(raw.getDeclaredMethods())
            .noneMatch(method -> method.getName().matches("(get|is|set)\\p{Lu}.*"))
        && Arrays.stream(raw.getRecordComponents())
            .map(
                component ->
                    TypeFactory.defaultInstance()
                        .resolveMemberType(component.getGenericType(), type.getBindings()))
            .allMatch(component -> isPlain(component, depth - 1));
  }

  /** Whether it has no annotation, and no interface from which it could inherit one. */
  private static boolean isBare(Class<?> type) {
    return type.getInterfaces().length == 0 && ClassState.annotationsIn(type).findAny().isEmpty();
  }
}
