package dev.millrace.server.dashboard.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.millrace.broker.ChannelMessage;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.time.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;

/**
 * Keeps the latest published messages until their page asks for them, and counts those that had to
 * make way. Any thread may call.
 */
final class Tail {
  private static final int MAX_MESSAGES = 100;
  private static final int MAX_BYTES = 2 * UserConnection.DETAILED_BYTES;

  /** A message's fields for the page, and the bytes that they take. */
  private record Message(Map<String, Object> fields, int bytes) {}

  private final Clock clock;

  @GuardedBy("this")
  private final Deque<Message> messages = new ArrayDeque<>();

  @GuardedBy("this")
  private int bytes;

  @GuardedBy("this")
  private long skipped;

  Tail(Clock clock) {
    this.clock = clock;
  }

  synchronized void add(ChannelMessage published) {
    byte[] channel = abridged(published.channelBytes(), UserConnection.LISTED_BYTES);
    byte[] text = abridged(published.bytes(), UserConnection.DETAILED_BYTES);
    Message message =
        new Message(
            Map.of("millis", clock.wallMillis(), "channel", channel, "text", text),
            channel.length + text.length);
    messages.addFirst(message);
    bytes += message.bytes();
    while (messages.size() > MAX_MESSAGES || bytes > MAX_BYTES) {
      bytes -= messages.removeLast().bytes();
      skipped++;
    }
  }

  /** Hands over the messages, newest first. The page is told whether the tail has just begun. */
  synchronized Object take(boolean isNew) {
    Object batch =
        Map.of(
            "messages",
            messages.stream().map(Message::fields).toList(),
            "skipped",
            skipped,
            "isNew",
            isNew);
    messages.clear();
    bytes = 0;
    skipped = 0;
    return batch;
  }

  private static byte[] abridged(byte[] bytes, int maxBytes) {
    return Bytes.abridge(bytes, 0, bytes.length, maxBytes);
  }
}
