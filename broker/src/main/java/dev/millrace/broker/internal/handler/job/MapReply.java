package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.QueueSetting;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A map whose length is known only once its absent fields are left out. */
final class MapReply {
  private final Map<String, Consumer<ReplySink>> fields = new LinkedHashMap<>();

  MapReply put(String name, Consumer<ReplySink> value) {
    fields.put(name, value);
    return this;
  }

  MapReply number(String name, long value) {
    return put(name, reply -> reply.integer(value));
  }

  /** Shows {@link QueueSetting#NONE} as nil. */
  MapReply limit(String name, long value) {
    return value == QueueSetting.NONE ? put(name, ReplySink::nullBulk) : number(name, value);
  }

  MapReply numberIfSet(String name, long value) {
    return value == Job.UNSET ? this : number(name, value);
  }

  MapReply text(String name, String value) {
    return put(name, reply -> reply.bulk(value));
  }

  MapReply bytesIfSet(String name, byte @Nullable [] value) {
    return value == null ? this : put(name, reply -> reply.bulk(value));
  }

  void writeTo(ReplySink reply) {
    reply.map(fields.size());
    fields.forEach(
        (name, value) -> {
          reply.bulk(name);
          value.accept(reply);
        });
  }
}
