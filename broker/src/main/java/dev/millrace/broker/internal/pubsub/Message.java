package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.reply.ReplySink;

/**
 * One publication as every subscriber of one topic gets it. Its arrays never change.
 *
 * @param topic the channel or pattern that was subscribed to
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and copying would cost every publish.
public record Message(Scope scope, byte[] topic, byte[] channel, byte[] payload) {
  public void writeTo(ReplySink sink) {
    sink.push(scope == Scope.PATTERN ? 4 : 3);
    sink.bulk(scope.messageWord());
    if (scope == Scope.PATTERN) {
      sink.bulk(topic);
    }
    sink.bulk(channel);
    sink.bulk(payload);
  }
}
