package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.StringValue;
import org.jspecify.annotations.Nullable;

/** Reply shapes that several families share. */
public final class Replies {
  private Replies() {}

  /** Replies with 1 or 0. Redis uses integers for these in RESP3 too. */
  public static void flag(ReplySink reply, boolean value) {
    reply.integer(value ? 1 : 0);
  }

  public static void stringOrNull(ReplySink reply, @Nullable StringValue value) {
    if (value == null) {
      reply.nullBulk();
    } else {
      value.writeTo(reply);
    }
  }
}
