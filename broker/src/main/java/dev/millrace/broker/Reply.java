package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A command's reply, in the shapes of RESP3. Match on the records, or use the {@code as} methods,
 * which read text as UTF-8 and throw {@link IllegalStateException} for a reply of another shape.
 * {@code toString} gives a short readable form.
 */
public sealed interface Reply {
  default boolean isNil() {
    return this instanceof Nil;
  }

  default byte[] asBytes() {
    throw notA("string");
  }

  default String asString() {
    return new String(asBytes(), UTF_8);
  }

  default @Nullable String asStringOrNull() {
    return isNil() ? null : asString();
  }

  default long asLong() {
    throw notA("whole number");
  }

  default double asDouble() {
    return (double) asLong();
  }

  /** The elements of an array or set. */
  default List<Reply> asList() {
    throw notA("list");
  }

  default List<String> asStrings() {
    return asList().stream().map(Reply::asString).toList();
  }

  /** A map's values by their keys as text, in the reply's order. */
  default Map<String, Reply> asMap() {
    throw notA("map");
  }

  private RuntimeException notA(String shape) {
    return this instanceof Failure failure
        ? new BrokerException(failure.line())
        : new IllegalStateException("the reply is not a " + shape + ": " + this);
  }

  /** No value. */
  record Nil() implements Reply {
    @Override
    public String toString() {
      return "nil";
    }
  }

  /** A status line, such as {@code OK}. */
  record Status(String text) implements Reply {
    @Override
    public byte[] asBytes() {
      return text.getBytes(UTF_8);
    }

    @Override
    public String toString() {
      return text;
    }
  }

  /** An error among the elements of a reply, as {@code EXEC} can give. */
  record Failure(String line) implements Reply {
    @Override
    public String toString() {
      return "-" + line;
    }
  }

  /** A byte string, whose array belongs to the caller. */
  @SuppressWarnings("ArrayRecordComponent") // Compared by content below.
  record Bulk(byte[] bytes) implements Reply {
    @Override
    public byte[] asBytes() {
      return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Bulk bulk && Arrays.equals(bytes, bulk.bytes);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
      return '"' + asString() + '"';
    }
  }

  /** An integer. */
  record Whole(long value) implements Reply {
    @Override
    public long asLong() {
      return value;
    }

    @Override
    public String toString() {
      return Long.toString(value);
    }
  }

  /** A floating-point number, such as a score. */
  record Real(double value) implements Reply {
    @Override
    public double asDouble() {
      return value;
    }

    @Override
    public String toString() {
      return Double.toString(value);
    }
  }

  /** True or false, which only scripts give. */
  record Bool(boolean value) implements Reply {
    @Override
    public String toString() {
      return Boolean.toString(value);
    }
  }

  /** An array or a set. */
  record Array(List<Reply> elements) implements Reply {
    @Override
    public List<Reply> asList() {
      return elements;
    }

    @Override
    public String toString() {
      return elements.toString();
    }
  }

  /** A map, as each key followed by its value. */
  record Pairs(List<Reply> keysAndValues) implements Reply {
    @Override
    public Map<String, Reply> asMap() {
      Map<String, Reply> map = new LinkedHashMap<>();
      for (int i = 0; i < keysAndValues.size(); i += 2) {
        map.put(keysAndValues.get(i).asString(), keysAndValues.get(i + 1));
      }
      return map;
    }

    @Override
    public String toString() {
      StringJoiner text = new StringJoiner(", ", "{", "}");
      for (int i = 0; i < keysAndValues.size(); i += 2) {
        text.add(keysAndValues.get(i) + ": " + keysAndValues.get(i + 1));
      }
      return text.toString();
    }
  }
}
