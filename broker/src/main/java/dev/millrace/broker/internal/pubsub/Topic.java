package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.collection.Keyed;
import java.util.LinkedHashSet;
import java.util.Set;

/** A channel or pattern that has subscribers. */
final class Topic extends Keyed {
  final Set<Subscriber> subscribers = new LinkedHashSet<>(2);

  /** The last search of the pattern index that met this topic. */
  long lastSearch;

  Topic(byte[] name) {
    super(name);
  }

  int deliver(Scope scope, byte[] channel, byte[] payload) {
    Message message = new Message(scope, key(), channel, payload);
    for (Subscriber subscriber : subscribers) {
      subscriber.inbox.accept(message);
    }
    return subscribers.size();
  }
}
