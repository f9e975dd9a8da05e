package dev.millrace.client.internal.payload;

import com.fasterxml.jackson.annotation.JacksonAnnotation;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.databind.util.ClassUtil;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the objects of a payload's class consist of.
 *
 * @param fields those that can be read, and are not transient
 * @param isTailored whether Jackson's annotations may leave out or reshape a field on purpose
 */
record ClassState(List<Field> fields, boolean isTailored) {
  private static final Set<Class<?>> ONLY_NAMING =
      Set.of(JsonCreator.class, JsonSubTypes.class, JsonTypeInfo.class, JsonTypeName.class);

  private static final ClassValue<ClassState> OF_CLASS =
      new ClassValue<>() {
        @Override
        protected ClassState computeValue(Class<?> type) {
          return inspect(type);
        }
      };

  static ClassState of(Class<?> type) {
    return OF_CLASS.get(type);
  }

  static @Nullable Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(field + " was made accessible", e);
    }
  }

  private static ClassState inspect(Class<?> type) {
    List<Class<?>> lineage = new ArrayList<>(ClassUtil.findRawSuperTypes(type, null, false));
    lineage.add(type);
    return new ClassState(
        lineage.stream()
            .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
            .filter(ClassState::holdsState)
            .toList(),
        lineage.stream().flatMap(ClassState::annotationsIn).anyMatch(ClassState::tailors));
  }

  /** Compilers and tools put a dollar sign in the names of the fields that they add. */
  private static boolean holdsState(Field field) {
    return (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
        && !field.getName().contains("$")
        && field.trySetAccessible();
  }

  /** Those on a class, and on its own fields, constructors, methods and their parameters. */
  static Stream<Annotation> annotationsIn(Class<?> type) {
    Stream<AnnotatedElement> code =
        Stream.concat(
                Arrays.stream(type.getDeclaredConstructors()),
                Arrays.stream(type.getDeclaredMethods()))
            .flatMap(each -> Stream.concat(Stream.of(each), Arrays.stream(each.getParameters())));
    return Stream.concat(
            Stream.concat(Stream.of(type), Arrays.stream(type.getDeclaredFields())), code)
        .flatMap(element -> Arrays.stream(element.getAnnotations()));
  }

  private static boolean tailors(Annotation annotation) {
    if (annotation instanceof JsonProperty property) {
      return property.access() != JsonProperty.Access.AUTO;
    }
    if (annotation instanceof JsonIgnoreProperties ignored) {
      return ignored.value().length > 0;
    }
    if (annotation instanceof JsonInclude included) {
      return included.value() != JsonInclude.Include.NON_NULL;
    }
    // Jackson marks its annotations with one of its own, and so do users' bundles of them.
    return !ONLY_NAMING.contains(annotation.annotationType())
        && Arrays.stream(annotation.annotationType().getAnnotations())
            .map(Annotation::annotationType)
            .anyMatch(mark -> mark.getPackage().equals(JacksonAnnotation.class.getPackage()));
  }
}
