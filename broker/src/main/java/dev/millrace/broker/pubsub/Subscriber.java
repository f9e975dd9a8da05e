package dev.millrace.broker.pubsub;

import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One client's subscriptions. */
public final class Subscriber {
  /** Runs during a publish, so it must not subscribe or unsubscribe anybody. */
  final Consumer<Message> inbox;

  private final Map<Scope, Set<Topic>> topics = new EnumMap<>(Scope.class);
  private int total;

  public Subscriber(Consumer<Message> inbox) {
    this.inbox = inbox;
  }

  public boolean isSubscribed() {
    return total > 0;
  }

  public int count(Scope scope) {
    return topicsOf(scope).size();
  }

  public List<byte[]> names(Scope scope) {
    return topicsOf(scope).stream().map(Topic::key).toList();
  }

  boolean add(Scope scope, Topic topic) {
    boolean added = topics.computeIfAbsent(scope, unused -> new LinkedHashSet<>()).add(topic);
    total += added ? 1 : 0;
    return added;
  }

  boolean remove(Scope scope, Topic topic) {
    Set<Topic> own = topics.get(scope);
    boolean removed = own != null && own.remove(topic);
    total -= removed ? 1 : 0;
    return removed;
  }

  private Set<Topic> topicsOf(Scope scope) {
    return topics.getOrDefault(scope, Set.of());
  }
}
