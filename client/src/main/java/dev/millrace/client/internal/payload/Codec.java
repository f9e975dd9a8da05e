package dev.millrace.client.internal.payload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Payloads and results as bytes. Text and bytes stay as they are, for other languages' sake. */
public final class Codec<T> {
  /** Whether {@link #write} reads what it has written. */
  private enum ReadBack {
    FIRST_TIME,
    ALWAYS,
    NO_MORE
  }

  private final ObjectMapper mapper;
  private final boolean hasDefaultMapper;
  private final JavaType type;
  private final ObjectReader reader;
  private final ObjectWriter writer;
  private final Map<Class<?>, ObjectWriter> subclassWriters = new ConcurrentHashMap<>();
  private volatile ReadBack readBack = ReadBack.FIRST_TIME;

  private Codec(ObjectMapper mapper, JavaType type) {
    this.mapper = mapper;
    this.hasDefaultMapper = DefaultMapper.made(mapper);
    this.type = type;
    this.reader = mapper.readerFor(type);
    // Unlike writerFor, this keeps the fields that an element's subclass adds.
    this.writer = mapper.writer().forType(type);
  }

  public static <T> Codec<T> of(ObjectMapper mapper, Type type) {
    return new Codec<>(mapper, mapper.constructType(type));
  }

  /** Writes by the declared type, and refuses what {@link #read} would not give back. */
  public byte[] write(T value) {
    requireNonNull(value, "a payload cannot be null");
    if (value instanceof String text && type.hasRawClass(String.class)) {
      requireWholeCharacters(text);
      return text.getBytes(UTF_8);
    }
    if (value instanceof byte[] bytes && type.hasRawClass(byte[].class)) {
      return bytes.clone();
    }
    byte[] json = toJson(writerOf(value), value);
    if (readBack != ReadBack.NO_MORE) {
      requireReadable(value, json);
    }
    return json;
  }

  /** Writes by the value's own class, where only the reader will name a type. */
  public static byte[] write(ObjectMapper mapper, Object value) {
    if (value instanceof String text) {
      return text.getBytes(UTF_8);
    }
    return value instanceof byte[] bytes ? bytes.clone() : toJson(mapper.writer(), value);
  }

  /** Throws an {@link IllegalArgumentException} that names the type and the fault. */
  @SuppressWarnings("unchecked") // The type has just been checked.
  public T read(byte[] bytes) {
    if (type.hasRawClass(String.class)) {
      return (T) new String(bytes, UTF_8);
    }
    if (type.hasRawClass(byte[].class)) {
      return (T) bytes;
    }
    try {
      return parse(bytes);
    } catch (IOException e) {
      if (type.isJavaLangObject() && e instanceof JsonProcessingException && isPlainText(bytes)) {
        return (T) new String(bytes, UTF_8);
      }
      throw new IllegalArgumentException("not JSON for " + type.toCanonical() + ": " + fault(e), e);
    }
  }

  /** Without a type id, Jackson would write only the fields of the declared type. */
  private ObjectWriter writerOf(T value) {
    if (type.hasRawClass(value.getClass()) || type.isContainerType() || type.isPrimitive()) {
      return writer;
    }
    return subclassWriters.computeIfAbsent(
        value.getClass(),
        subclass ->
            type.isJavaLangObject() || hasTypeId()
                ? writer
                : writer.forType(mapper.getTypeFactory().constructSpecializedType(type, subclass)));
  }

  private boolean hasTypeId() {
    try {
      return mapper.getSerializerProviderInstance().findTypeSerializer(type) != null;
    } catch (JsonProcessingException e) {
      throw unwritable(e);
    }
  }

  private T parse(byte[] json) throws IOException {
    try (JsonParser parser = reader.createParser(json)) {
      T value = reader.readValue(parser);
      // Jackson's own check for this also fails deserializers that read a part through the mapper.
      if (hasDefaultMapper && parser.nextToken() != null) {
        throw new JsonParseException(parser, "more follows the value");
      }
      if (value == null) {
        throw new IOException("it is null");
      }
      return value;
    }
  }

  private void requireReadable(T value, byte[] json) {
    T back;
    try {
      back = parse(json);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "cannot be read back as " + type.toCanonical() + ": " + fault(e), e);
    }
    if (value instanceof byte[] && back instanceof String) {
      throw new IllegalArgumentException(LossFinder.describeChange(value, back));
    }
    Optional<String> loss = LossFinder.find(mapper, value, back, hasDefaultMapper);
    if (loss.isPresent()) {
      throw new IllegalArgumentException(loss.get());
    }
    if (readBack == ReadBack.FIRST_TIME) {
      boolean plain = hasDefaultMapper && PlainTypes.includes(type);
      readBack = plain ? ReadBack.NO_MORE : ReadBack.ALWAYS;
    }
  }

  private static byte[] toJson(ObjectWriter writer, Object value) {
    try {
      return writer.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw unwritable(e);
    }
  }

  private static IllegalArgumentException unwritable(JsonProcessingException e) {
    return new IllegalArgumentException("cannot be written as JSON: " + e.getOriginalMessage(), e);
  }

  /** UTF-8 would put a question mark in the place of half a character. */
  private static void requireWholeCharacters(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        if (Character.isBmpCodePoint(text.codePointAt(i))) {
          throw new IllegalArgumentException(
              "cannot be written as UTF-8: the text has half a surrogate pair at index " + i);
        }
        i++;
      }
    }
  }

  /** Whether it was stored as a {@code String} is, and is not merely broken JSON. */
  private static boolean isPlainText(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    String start = text.stripLeading();
    return Arrays.equals(text.getBytes(UTF_8), bytes)
        && !start.startsWith("{")
        && !start.startsWith("[")
        && !start.startsWith("\"");
  }

  private static String fault(IOException e) {
    return String.valueOf(
        e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage());
  }
}
