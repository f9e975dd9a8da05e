package dev.millrace.broker.internal.jobs.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.filter.FilteringParserDelegate;
import com.fasterxml.jackson.core.filter.JsonPointerBasedFilter;
import com.fasterxml.jackson.core.filter.TokenFilter;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says which expiring keys become jobs, and in which queue.
 *
 * @param queue where a key goes that meets none of the conditions
 * @param storedConditions kept as they are stored, since parsed ones take thirty times as much
 */
@SuppressWarnings("ArrayRecordComponent") // Routes are never compared.
public record ExpiryRoute(byte[] name, byte[] pattern, byte[] queue, byte[] storedConditions) {
  private static final int MAX_POINTER_BYTES = 1024;

  /** Chooses a queue for a JSON value that has this text at this pointer. */
  public record Condition(byte[] pointer, byte[] value, byte[] queue) {
    /** Throws {@link ErrorReply} for a bad pointer. */
    public static Condition of(byte[] pointer, byte[] value, byte[] queue) {
      if (pointer.length > 0 && pointer[0] != '/') {
        throw new ErrorReply("ERR a JSON pointer begins with a slash, as in /site/code");
      }
      if (pointer.length > MAX_POINTER_BYTES) {
        throw new ErrorReply("ERR a JSON pointer has at most " + MAX_POINTER_BYTES + " bytes");
      }
      return new Condition(pointer, value, queue);
    }
  }

  public static ExpiryRoute of(
      byte[] name, byte[] pattern, byte[] queue, List<Condition> conditions) {
    EffectWriter out = new EffectWriter();
    conditions.forEach(
        when -> out.putBytes(when.pointer).putBytes(when.value).putBytes(when.queue));
    return new ExpiryRoute(name, pattern, queue, out.toBytes());
  }

  public List<Condition> conditions() {
    return readConditions(new EffectReader(storedConditions, storedConditions.length));
  }

  /** The queue of the first condition that the payload meets. */
  byte[] choose(JsonFactory json, byte[] payload) {
    byte[] read = null;
    byte[] found = null;
    for (Condition condition : conditions()) {
      // Conditions mostly test one field, which is then sought once.
      if (!Arrays.equals(condition.pointer, read)) {
        read = condition.pointer;
        found = scalarAt(json, payload, JsonPointer.compile(new String(read, UTF_8)));
      }
      if (Arrays.equals(found, condition.value)) {
        return condition.queue;
      }
    }
    return queue;
  }

  private static byte @Nullable [] scalarAt(JsonFactory json, byte[] payload, JsonPointer pointer) {
    TokenFilter filter =
        pointer.matches() ? TokenFilter.INCLUDE_ALL : new JsonPointerBasedFilter(pointer);
    try (JsonParser parser =
        new FilteringParserDelegate(
            json.createParser(payload), filter, TokenFilter.Inclusion.ONLY_INCLUDE_ALL, false)) {
      JsonToken token = parser.nextToken();
      return token != null && token.isScalarValue() ? parser.getText().getBytes(UTF_8) : null;
    } catch (IOException notJson) {
      return null;
    }
  }

  public byte[] toBytes() {
    EffectWriter out = new EffectWriter().putBytes(name).putBytes(pattern).putBytes(queue);
    out.putEffects(storedConditions, 0, storedConditions.length);
    return out.toBytes();
  }

  public static ExpiryRoute fromBytes(byte[] bytes) {
    EffectReader in = new EffectReader(bytes, bytes.length);
    return of(in.getBytes(), in.getBytes(), in.getBytes(), readConditions(in));
  }

  private static List<Condition> readConditions(EffectReader in) {
    List<Condition> conditions = new ArrayList<>();
    while (in.hasMore()) {
      conditions.add(new Condition(in.getBytes(), in.getBytes(), in.getBytes()));
    }
    return conditions;
  }
}
