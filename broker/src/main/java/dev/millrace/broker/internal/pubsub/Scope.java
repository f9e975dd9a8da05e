package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Bytes;

/** The three separate kinds of subscription, with the words that name their pushes. */
public enum Scope {
  CHANNEL(""),
  PATTERN("p"),
  SHARD("s");

  @SuppressWarnings("ImmutableEnumChecker") // Sinks never change what they are given.
  private final byte[] messageWord;

  private final String prefix;

  Scope(String prefix) {
    this.prefix = prefix;
    this.messageWord = Bytes.of(prefix + "message");
  }

  byte[] messageWord() {
    return messageWord;
  }

  public String subscribeWord() {
    return prefix + "subscribe";
  }

  public String unsubscribeWord() {
    return prefix + "unsubscribe";
  }
}
