package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.millrace.broker.ChannelMessage;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Streams published messages to a page, as lines of JSON. It counts those that come too fast. */
final class MessageStream {
  private static final long BATCH_MILLIS = 250;
  private static final int MESSAGES_PER_BATCH = 25;

  private final Json json;
  private final Clock clock;

  @GuardedBy("this")
  private final List<Map<String, Object>> messages = new ArrayList<>();

  @GuardedBy("this")
  private long skipped;

  MessageStream(Json json, Clock clock) {
    this.json = json;
    this.clock = clock;
  }

  void start(UserConnection caller, Request request, HttpConnection connection) {
    Scope scope =
        Arrays.stream(Scope.values())
            .filter(each -> each.name().equalsIgnoreCase(request.text("kind", "")))
            .findFirst()
            .orElseThrow(
                () -> new HttpError(BAD_REQUEST, "'kind' must be channel, pattern or shard."));
    Subscription subscription = caller.subscribe(this::add, scope, request.bytes("name"));
    connection.stream(Json.TYPE, BATCH_MILLIS, this::takeBatch, subscription);
  }

  private synchronized void add(ChannelMessage message) {
    if (messages.size() < MESSAGES_PER_BATCH) {
      messages.add(
          Map.of(
              "millis", clock.wallMillis(),
              "channel", abridged(message.channelBytes()),
              "text", abridged(message.bytes())));
    } else {
      skipped++;
    }
  }

  private synchronized byte[] takeBatch() {
    byte[] line =
        messages.isEmpty()
            ? Bytes.EMPTY
            : json.encode(Map.of("messages", messages, "skipped", skipped));
    messages.clear();
    skipped = 0;
    return line;
  }

  private static byte[] abridged(byte[] bytes) {
    return Bytes.abridge(bytes, 0, bytes.length, UserConnection.LISTED_BYTES);
  }
}
