package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Heap;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One client's subscriptions. */
public final class Subscriber {
  private static final int TOPIC_BYTES = Heap.objectBytes(300);
  private static final int TRIE_NODE_BYTES = Heap.objectBytes(72);

  /** Runs during a publish, so it must not subscribe or unsubscribe anybody. */
  final Consumer<Message> inbox;

  private final Map<Scope, Set<Topic>> topics = new EnumMap<>(Scope.class);
  private int total;
  private long heapBytes;

  public Subscriber(Consumer<Message> inbox) {
    this.inbox = inbox;
  }

  public boolean isSubscribed() {
    return total > 0;
  }

  /** An estimate, as if nobody shared its subscriptions. */
  public long heapBytes() {
    return heapBytes;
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
    heapBytes += added ? heapBytesOf(scope, topic) : 0;
    return added;
  }

  boolean remove(Scope scope, Topic topic) {
    Set<Topic> own = topics.get(scope);
    boolean removed = own != null && own.remove(topic);
    total -= removed ? 1 : 0;
    heapBytes -= removed ? heapBytesOf(scope, topic) : 0;
    return removed;
  }

  /** A pattern also has a place in the index, and a node there for each byte of its anchor. */
  private static long heapBytesOf(Scope scope, Topic topic) {
    int length = topic.key().length;
    long bytes = (long) TOPIC_BYTES + length;
    return scope == Scope.PATTERN
        ? 2 * bytes + (long) TRIE_NODE_BYTES * Math.min(length, Anchor.MAX_LITERAL_BYTES)
        : bytes;
  }

  private Set<Topic> topicsOf(Scope scope) {
    return topics.getOrDefault(scope, Set.of());
  }
}
