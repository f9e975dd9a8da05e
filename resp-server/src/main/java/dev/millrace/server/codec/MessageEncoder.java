package dev.millrace.server.codec;

import dev.millrace.broker.pubsub.Message;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a published message once for all its subscribers, who are handed it one after another.
 * One thread at a time may call.
 */
public final class MessageEncoder {
  private final RespWriter scratch = new RespWriter(() -> {});
  private @Nullable Message last;
  private byte @Nullable [] lastEncoded;

  /** Adds the message to one subscriber's output. */
  @SuppressWarnings("ReferenceEquality") // One publication is one object.
  public void write(Message message, RespWriter writer) {
    if (message == last) {
      if (lastEncoded == null) {
        message.writeTo(scratch);
        lastEncoded = scratch.take().takeAll();
      }
      writer.encodedPush(lastEncoded);
    } else {
      // A lone subscriber gains nothing, and neither does a payload that writers do not copy.
      last = message.payload().length < RespWriter.MIN_SHARED_BYTES ? message : null;
      lastEncoded = null;
      message.writeTo(writer);
    }
  }
}
