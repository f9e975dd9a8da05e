package dev.millrace.client.internal.payload;

import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.ser.std.BeanSerializerBase;
import java.io.File;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Compares a payload with the copy that was read back from its JSON, and finds what was lost.
 *
 * <p>{@code equals} cannot tell, as many classes have none, or one that compares only an id. An
 * object that changes its class is always a loss. A value that changes is one only where the
 * comparison is <em>exact</em>: with the default mapper, and outside classes whose annotations say
 * how they are stored.
 */
final class LossFinder {
  /** A path is empty for the payload itself, and otherwise like {@code .pets[2].name}. */
  private record Loss(String path, String what) {
    Loss under(String step) {
      return new Loss(step + path, what);
    }
  }

  private static final Loss DROPPED =
      new Loss(
          "",
          "the value would be read back changed; if the field lacks a getter or a setter, add it,"
              + " or make the field transient");

  private final SerializerProvider serializers;

  /** The objects that are intact, or being compared. They can be shared, and form cycles. */
  private final Set<Object> compared = Collections.newSetFromMap(new IdentityHashMap<>(4));

  private LossFinder(ObjectMapper mapper) {
    serializers = mapper.getSerializerProviderInstance();
  }

  /** Describes the first loss, with its place and its remedy. */
  static Optional<String> find(ObjectMapper mapper, Object sent, Object copy, boolean exact) {
    return Optional.ofNullable(new LossFinder(mapper).compare(sent, copy, exact))
        .map(loss -> loss.path.isEmpty() ? loss.what : "at payload" + loss.path + ", " + loss.what);
  }

  private @Nullable Loss compare(@Nullable Object sent, @Nullable Object copy, boolean exact) {
    if (sent == null || copy == null || sent == copy) {
      return null;
    }
    if (sent instanceof JsonNode node && copy instanceof JsonNode nodeCopy) {
      return exact ? compareTrees(node, nodeCopy) : null;
    }
    List<?> partCopies = partsOf(copy);
    // A collection that was not written may be a lazy one, which must not be loaded.
    List<?> parts = partCopies == null || partCopies.isEmpty() ? null : partsOf(sent);
    if (parts != null && partCopies != null) {
      List<?> paired = pair(sent, copy, partCopies);
      return paired != null && paired.size() == parts.size()
          ? compareInOrder(parts, paired, exact)
          : compareInAnyOrder(parts, partCopies);
    }
    if (isJdkValue(sent)) {
      return exact && differs(sent, copy) ? changedValue(sent, copy) : null;
    }
    // What is declared as Object arrives as a map, which is no loss.
    return isWrittenByFields(copy) && isWrittenByFields(sent)
        ? compareOnce(sent, copy, exact)
        : null;
  }

  private @Nullable Loss compareOnce(Object sent, Object copy, boolean exact) {
    if (sent.getClass() != copy.getClass() && !isOnlyAnotherName(sent, copy)) {
      return changedClass(sent, copy);
    }
    if (!compared.add(sent)) {
      return null;
    }
    Loss loss = compareFields(sent, copy, exact);
    if (loss != null) {
      compared.remove(sent);
    }
    return loss;
  }

  private @Nullable Loss compareFields(Object sent, Object copy, boolean exact) {
    ClassState state = ClassState.of(copy.getClass());
    boolean exactHere = exact && !state.isTailored();
    for (Field field : state.fields()) {
      Object value = ClassState.read(field, sent);
      Object valueCopy = ClassState.read(field, copy);
      Loss loss;
      if (exactHere && isDropped(value, valueCopy)) {
        // A field that equals passes over may be a cache.
        loss = sent.equals(copy) ? null : DROPPED;
      } else {
        loss = compare(value, valueCopy, exactHere);
      }
      if (loss != null) {
        return loss.under("." + field.getName());
      }
    }
    return null;
  }

  private @Nullable Loss compareInOrder(List<?> parts, List<?> copies, boolean exact) {
    for (int i = 0; i < parts.size(); i++) {
      Loss loss = compare(parts.get(i), copies.get(i), exact);
      if (loss != null) {
        return loss.under("[" + i + "]");
      }
    }
    return null;
  }

  /** It compares only classes, as matching values would try each part with each copy. */
  private @Nullable Loss compareInAnyOrder(List<?> parts, List<?> copies) {
    for (int i = 0; i < parts.size(); i++) {
      Object part = parts.get(i);
      Loss loss = compare(part, copies.get(0), false);
      if (loss != null
          && copies.stream().allMatch(copy -> copy == null || compare(part, copy, false) != null)) {
        return loss.under("[" + i + "]");
      }
    }
    return null;
  }

  /** The copy of each of a container's parts in turn, or null if they cannot be told apart. */
  private static @Nullable List<?> pair(Object sent, Object copy, List<?> copies) {
    if (sent instanceof Map<?, ?> map && copy instanceof Map<?, ?> mapCopy) {
      Map<?, ?> byKey = new HashMap<>(mapCopy);
      return byKey.keySet().containsAll(map.keySet())
          ? map.keySet().stream().map(byKey::get).toList()
          : null;
    }
    boolean ordered =
        copy instanceof List || copy instanceof LinkedHashSet || copy instanceof Object[];
    return ordered || copies.size() == 1 ? copies : null;
  }

  private static @Nullable Loss compareTrees(JsonNode sent, JsonNode copy) {
    if (sent.isBigDecimal()
        && copy.isDouble()
        && (Double.isInfinite(copy.doubleValue())
            || sent.decimalValue().compareTo(copy.decimalValue()) != 0)) {
      return new Loss(
          "",
          "a JsonNode would lose digits of a decimal; declare a Map or a BigDecimal, which keep"
              + " them");
    }
    Iterator<JsonNode> copies = copy.iterator();
    for (JsonNode child : sent) {
      Loss loss = copies.hasNext() ? compareTrees(child, copies.next()) : null;
      if (loss != null) {
        return loss;
      }
    }
    return null;
  }

  /** Null if it is no container. */
  private static @Nullable List<?> partsOf(Object value) {
    if (value instanceof Collection<?> elements) {
      return Arrays.asList(elements.toArray());
    } else if (value instanceof Map<?, ?> map) {
      return partsOf(map.values());
    } else if (value instanceof Object[] array) {
      return Arrays.asList(array);
    } else if (value instanceof Optional<?> optional) {
      return Arrays.asList(optional.stream().toArray());
    } else if (value instanceof AtomicReference<?> reference) {
      return Arrays.asList(new Object[] {reference.get()});
    }
    return null;
  }

  /** Whether a field's copy has what a constructor gave it, and not what was sent. */
  private static boolean isDropped(@Nullable Object value, @Nullable Object copy) {
    if (value == null || copy == null) {
      return value != null && !value.equals(Optional.empty());
    }
    if (hasNoParts(copy)) {
      return partsOf(value) != null && !hasNoParts(value);
    }
    return value.getClass() == copy.getClass() && isJdkValue(value) && differs(value, copy);
  }

  private static boolean hasNoParts(Object value) {
    return List.of().equals(partsOf(value));
  }

  /** Text, a number, a time or the like. A file is left out, as it is made absolute on purpose. */
  private static boolean isJdkValue(Object value) {
    return value instanceof Enum
        || (value instanceof Comparable
            && value.getClass().getName().startsWith("java.")
            && !(value instanceof File || value instanceof Path));
  }

  /** A copy of an unrelated class was declared as {@code Object}, and cannot be compared. */
  @SuppressWarnings("unchecked") // The copy is of the value's class, or of a superclass.
  private static boolean differs(Object value, Object copy) {
    return copy.getClass().isInstance(value) && ((Comparable<Object>) value).compareTo(copy) != 0;
  }

  /** Whether it is of a subclass that adds nothing, as an anonymous one may be. */
  private static boolean isOnlyAnotherName(Object sent, Object copy) {
    return copy.getClass().isInstance(sent)
        && ClassState.of(sent.getClass()).fields().equals(ClassState.of(copy.getClass()).fields())
        && copy.equals(sent);
  }

  private boolean isWrittenByFields(Object value) {
    try {
      return serializers.findValueSerializer(value.getClass()) instanceof BeanSerializerBase;
    } catch (JsonMappingException e) {
      // It is in a field that was not written.
      return false;
    }
  }

  private static Loss changedValue(Object sent, Object copy) {
    return sent.getClass() == copy.getClass()
        ? new Loss("", "a " + sent.getClass().getTypeName() + " would be read back changed")
        : changedClass(sent, copy);
  }

  private static Loss changedClass(Object sent, Object copy) {
    return new Loss("", describeChange(sent, copy));
  }

  static String describeChange(Object sent, Object copy) {
    return "a "
        + sent.getClass().getTypeName()
        + " would be read back as a "
        + copy.getClass().getTypeName()
        + "; declare its own type, or one with @JsonTypeInfo";
  }
}
