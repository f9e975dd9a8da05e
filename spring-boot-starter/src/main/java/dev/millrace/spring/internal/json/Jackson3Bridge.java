package dev.millrace.spring.internal.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.ContextualDeserializer;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.ser.BeanSerializerFactory;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;

/**
 * Makes a Jackson 2 mapper, which is what the client takes, that has Jackson 3 write and read each
 * whole document. Jackson 2 looks at no annotation and at no part of a value.
 */
final class Jackson3Bridge {
  private Jackson3Bridge() {}

  static ObjectMapper to(tools.jackson.databind.ObjectMapper target) {
    return JsonMapper.builder()
        // The reader below gets the document's bytes from the parser's location.
        .enable(StreamReadFeature.INCLUDE_SOURCE_IN_LOCATION)
        .serializerFactory(new Writers(target))
        .annotationIntrospector(new Readers(target))
        .build();
  }

  private static Type reflected(JavaType type) {
    return resolvable(type).getType();
  }

  private static ResolvableType resolvable(JavaType type) {
    ResolvableType[] arguments =
        type.getBindings().getTypeParameters().stream()
            .map(Jackson3Bridge::resolvable)
            .toArray(ResolvableType[]::new);
    Class<?> raw = type.getRawClass();
    return arguments.length == 0 || arguments.length != raw.getTypeParameters().length
        ? ResolvableType.forClass(raw)
        : ResolvableType.forClassWithGenerics(raw, arguments);
  }

  private static final class Writers extends BeanSerializerFactory {
    private static final long serialVersionUID = 1;

    private final tools.jackson.databind.ObjectMapper target;

    Writers(tools.jackson.databind.ObjectMapper target) {
      super(null);
      this.target = target;
    }

    @Override
    public JsonSerializer<Object> createSerializer(SerializerProvider provider, JavaType type) {
      ObjectWriter writer = target.writer().forType(target.constructType(reflected(type)));
      return new JsonSerializer<>() {
        @Override
        public void serialize(Object value, JsonGenerator out, SerializerProvider unused)
            throws IOException {
          try {
            out.writeRawValue(writer.writeValueAsString(value));
          } catch (JacksonException e) {
            throw JsonMappingException.from(out, e.getOriginalMessage(), e);
          }
        }
      };
    }
  }

  private static final class Readers extends NopAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    private final tools.jackson.databind.ObjectMapper target;

    Readers(tools.jackson.databind.ObjectMapper target) {
      this.target = target;
    }

    @Override
    public Object findDeserializer(Annotated unused) {
      return new Reader(target, target.reader());
    }
  }

  private static final class Reader extends JsonDeserializer<Object>
      implements ContextualDeserializer {
    private final tools.jackson.databind.ObjectMapper target;
    private final ObjectReader reader;

    Reader(tools.jackson.databind.ObjectMapper target, ObjectReader reader) {
      this.target = target;
      this.reader = reader;
    }

    @Override
    public Reader createContextual(DeserializationContext context, @Nullable BeanProperty unused) {
      Type type = reflected(context.getContextualType());
      return new Reader(target, target.readerFor(target.constructType(type)));
    }

    @Override
    public Object deserialize(JsonParser in, DeserializationContext unused) throws IOException {
      try {
        return reader.readValue((byte[]) in.currentLocation().contentReference().getRawContent());
      } catch (JacksonException e) {
        throw JsonMappingException.from(in, e.getOriginalMessage(), e);
      }
    }
  }
}
