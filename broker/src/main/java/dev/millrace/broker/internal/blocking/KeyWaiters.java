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

/** The lines at one key, filed by what wakes them, so that a change visits no other line. */
final class KeyWaiters extends Keyed {
  final int database;

  /** There are as few of these as there are kinds of blocking command. */
  private final List<WaitQueue> onAnyChange = new ArrayList<>(1);

  private @Nullable Selective selective;

  /** The lines that wait for signals. */
  private static final class Selective {
    final Map<WaitQueue.Concern, WaitQueue> all = new LinkedHashMap<>(2);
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

  /** The line for this concern, which is opened if there is none. */
  WaitQueue lineFor(WaitQueue.Concern concern) {
    Interest interest = concern.interest();
    if (interest.isInAnyChange()) {
      for (WaitQueue line : onAnyChange) {
        if (line.concern.equals(concern)) {
          return line;
        }
      }
      WaitQueue line = new WaitQueue(this, concern);
      onAnyChange.add(line);
      return line;
    }
    if (selective == null) {
      selective = new Selective();
    }
    WaitQueue line = selective.all.get(concern);
    if (line == null) {
      line = new WaitQueue(this, concern);
      selective.all.put(concern, line);
      for (Object topic : interest.topics()) {
        file(selective.byTopic, topic, line);
      }
      if (interest.level() != null) {
        file(selective.byLevel, interest.level(), line);
      }
    }
    return line;
  }

  /** Removes a line that has become empty. */
  void close(WaitQueue line) {
    Interest interest = line.concern.interest();
    if (selective == null || interest.isInAnyChange()) {
      onAnyChange.remove(line);
      return;
    }
    selective.all.remove(line.concern);
    for (Object topic : interest.topics()) {
      unfile(selective.byTopic, topic, line);
    }
    if (interest.level() != null) {
      unfile(selective.byLevel, interest.level(), line);
    }
  }

  void forEachLine(Consumer<WaitQueue> action) {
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
      selective.byLevel.headMap(level, false).values().forEach(lines -> lines.forEach(action));
    }
  }

  private static void file(Map<Object, Set<WaitQueue>> index, Object trigger, WaitQueue line) {
    index.computeIfAbsent(trigger, unused -> new LinkedHashSet<>(2)).add(line);
  }

  private static void unfile(Map<Object, Set<WaitQueue>> index, Object trigger, WaitQueue line) {
    index.computeIfPresent(
        trigger, (unused, lines) -> lines.remove(line) && lines.isEmpty() ? null : lines);
  }
}
