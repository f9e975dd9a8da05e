package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.pubsub.Scope;
import java.util.Optional;

/** A published message, as an in-process listener gets it. Text is read as UTF-8. */
public final class ChannelMessage {
  private final Message message;

  ChannelMessage(Message message) {
    this.message = message;
  }

  public String channel() {
    return new String(message.channel(), UTF_8);
  }

  /** A copy of the channel's name. */
  public byte[] channelBytes() {
    return message.channel().clone();
  }

  /** The glob that matched the channel, for a subscription to patterns. */
  public Optional<String> pattern() {
    return message.scope() == Scope.PATTERN
        ? Optional.of(new String(message.topic(), UTF_8))
        : Optional.empty();
  }

  public String text() {
    return new String(message.payload(), UTF_8);
  }

  /** A copy of the payload. */
  public byte[] bytes() {
    return message.payload().clone();
  }

  @Override
  public String toString() {
    return channel() + " " + text();
  }
}
