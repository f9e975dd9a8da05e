package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.command.Interest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The queues at one key, indexed by what wakes them, so that a change visits no other queue. */
final class KeyWaiters extends Keyed {
  final int database;

  /** A list suffices, because it holds at most one queue for each kind of blocking command. */
  private final List<WaitQueue> onAnyChange = new ArrayList<>(1);

  private @Nullable Selective selective;

  /** The queues that wait for signals. */
  private static final class Selective {
    final Map<WaitQueue.Condition, WaitQueue> all = new LinkedHashMap<>(2);
    final Map<Object, Set<WaitQueue>> byTopic = new LinkedHashMap<>(2);
    final NavigableMap<Object, Set<WaitQueue>> byLevel = new TreeMap<>();
  }

  KeyWaiters(int database, byte[] key) {
    super(key);
    this.database = database;
  }

  boolean isEmpty() {
    return onAnyChange.isEmpty() && (selective == null || selective.all.isEmpty());
  }

  /** The queue for this condition, which is opened if there is none. */
  WaitQueue queueFor(WaitQueue.Condition condition) {
    Interest interest = condition.interest();
    if (interest.isInAnyChange()) {
      for (WaitQueue queue : onAnyChange) {
        if (queue.condition.equals(condition)) {
          return queue;
        }
      }
      WaitQueue queue = new WaitQueue(this, condition);
      onAnyChange.add(queue);
      return queue;
    }
    if (selective == null) {
      selective = new Selective();
    }
    WaitQueue queue = selective.all.get(condition);
    if (queue == null) {
      queue = new WaitQueue(this, condition);
      selective.all.put(condition, queue);
      for (Object topic : interest.topics()) {
        addToIndex(selective.byTopic, topic, queue);
      }
      if (interest.level() != null) {
        addToIndex(selective.byLevel, interest.level(), queue);
      }
    }
    return queue;
  }

  /** Removes a queue that has become empty. */
  void close(WaitQueue queue) {
    Interest interest = queue.condition.interest();
    if (selective == null || interest.isInAnyChange()) {
      onAnyChange.remove(queue);
      return;
    }
    selective.all.remove(queue.condition);
    for (Object topic : interest.topics()) {
      removeFromIndex(selective.byTopic, topic, queue);
    }
    if (interest.level() != null) {
      removeFromIndex(selective.byLevel, interest.level(), queue);
    }
  }

  void forEachQueue(Consumer<WaitQueue> action) {
    forAnyChange(action);
    if (selective != null) {
      selective.all.values().forEach(action);
    }
  }

  void forAnyChange(Consumer<WaitQueue> action) {
    onAnyChange.forEach(action);
  }

  Set<WaitQueue> onTopic(Object signalled) {
    return selective == null
        ? Set.of()
        : selective.byTopic.getOrDefault(Interest.topicOf(signalled), Set.of());
  }

  void forLevelsBelow(Comparable<?> level, Consumer<WaitQueue> action) {
    if (selective != null) {
      selective.byLevel.headMap(level, false).values().forEach(queues -> queues.forEach(action));
    }
  }

  private static void addToIndex(
      Map<Object, Set<WaitQueue>> index, Object trigger, WaitQueue queue) {
    index.computeIfAbsent(trigger, unused -> new LinkedHashSet<>(2)).add(queue);
  }

  private static void removeFromIndex(
      Map<Object, Set<WaitQueue>> index, Object trigger, WaitQueue queue) {
    index.computeIfPresent(
        trigger, (unused, queues) -> queues.remove(queue) && queues.isEmpty() ? null : queues);
  }
}
