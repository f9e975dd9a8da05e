package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.lang.reflect.Type;

/** Payloads and results as bytes. Text and bytes stay as they are, for other languages' sake. */
final class Codec<T> {
  private final ObjectMapper mapper;
  private final JavaType type;
  private final ObjectReader reader;

  private Codec(ObjectMapper mapper, JavaType type) {
    this.mapper = mapper;
    this.type = type;
    this.reader = mapper.readerFor(type);
  }

  static <T> Codec<T> of(ObjectMapper mapper, Type type) {
    return new Codec<>(mapper, mapper.constructType(type));
  }

  /** It passes over unknown fields, so producers can be upgraded before workers. */
  static ObjectMapper defaultMapper() {
    return JsonMapper.builder()
        .addModule(new JavaTimeModule())
        .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
        .disable(SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
        .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .build();
  }

  byte[] write(T payload) {
    return write(mapper, requireNonNull(payload, "a payload cannot be null"));
  }

  static byte[] write(ObjectMapper mapper, Object value) {
    if (value instanceof String text) {
      return text.getBytes(UTF_8);
    }
    if (value instanceof byte[] bytes) {
      return bytes.clone();
    }
    try {
      return mapper.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("cannot be written as JSON: " + e.getOriginalMessage(), e);
    }
  }

  /** Throws an {@link IllegalArgumentException} that names the type and the fault. */
  @SuppressWarnings("unchecked") // The type has just been checked.
  T read(byte[] bytes) {
    if (type.hasRawClass(String.class)) {
      return (T) new String(bytes, UTF_8);
    }
    if (type.hasRawClass(byte[].class)) {
      return (T) bytes;
    }
    try {
      T value = reader.readValue(bytes);
      if (value == null) {
        throw new IOException("it is null");
      }
      return value;
    } catch (IOException e) {
      String fault =
          e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage();
      throw new IllegalArgumentException("not JSON for " + type.toCanonical() + ": " + fault, e);
    }
  }
}
