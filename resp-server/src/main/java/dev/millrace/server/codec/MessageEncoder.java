package dev.millrace.server.codec;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.pubsub.Message;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a published message once for all its subscribers, who are handed it one after another.
 * Messages lie side by side in a page, so a burst is one range of bytes for each subscriber. One
 * thread at a time may call.
 */
public final class MessageEncoder {
  static final int PAGE_BYTES = 16 * 1024;

  /**
   * The first so many subscribers get their own encoding, since for so few, sharing costs more than
   * it saves.
   */
  private static final int UNSHARED_DELIVERIES = 3;

  private final Pages resp2 = new Pages(false);
  private final Pages resp3 = new Pages(true);
  private @Nullable Message last;
  private int deliveries;

  /** Adds the message to one subscriber's output. */
  @SuppressWarnings("ReferenceEquality") // One publication is one object.
  public void write(Message message, RespWriter writer) {
    if (message != last) {
      last = isSmall(message) ? message : null;
      deliveries = 0;
      resp2.holdsLast = false;
      resp3.holdsLast = false;
    }
    if (++deliveries <= UNSHARED_DELIVERIES) {
      message.writeTo(writer);
    } else {
      (writer.isResp3() ? resp3 : resp2).write(message, writer);
    }
  }

  /**
   * Only small messages go into pages. A writer refers to the parts of a large one without copying
   * them.
   */
  private static boolean isSmall(Message message) {
    long bytes = (long) message.topic().length + message.channel().length;
    return bytes + message.payload().length < RespWriter.MIN_SHARED_BYTES;
  }

  private static final class Pages {
    private final RespWriter scratch = new RespWriter(() -> {});
    private ByteBuffer page = ByteBuffer.wrap(Bytes.EMPTY);
    private int lastStart;
    boolean holdsLast;

    Pages(boolean resp3) {
      scratch.useResp3(resp3);
    }

    @SuppressWarnings("ByteBufferBackingArray") // It wraps a whole array.
    void write(Message message, RespWriter writer) {
      if (!holdsLast) {
        holdsLast = true;
        message.writeTo(scratch);
        if (scratch.size() > page.remaining()) {
          page = ByteBuffer.wrap(new byte[PAGE_BYTES]);
        }
        lastStart = page.position();
        scratch.take().moveTo(page);
      }
      writer.borrow(page.array(), lastStart, page.position());
    }
  }
}
