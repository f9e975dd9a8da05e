package dev.millrace.client;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a queue. Only the broker knows those of a sharded one, so a queue that is opened
 * while the broker is down asks for them at its first use. Any thread may call.
 */
final class PartitionKeys {
  private final Supplier<List<String>> lookUp;
  private final List<Consumer<List<String>>> actions = new ArrayList<>();
  private volatile @Nullable List<String> keys;

  PartitionKeys(Supplier<List<String>> lookUp) {
    this.lookUp = lookUp;
  }

  static PartitionKeys of(List<String> keys) {
    PartitionKeys known = new PartitionKeys(() -> keys);
    known.keys = keys;
    return known;
  }

  boolean areKnown() {
    return keys != null;
  }

  /** Waits for the broker if they are not known yet. */
  List<String> get() {
    List<String> known = keys;
    return known != null ? known : publish(lookUp.get());
  }

  /** Runs an action that does not wait, now or else before anyone can use the keys. */
  synchronized void whenKnown(Consumer<List<String>> action) {
    if (keys != null) {
      action.accept(keys);
    } else {
      actions.add(action);
    }
  }

  private synchronized List<String> publish(List<String> found) {
    if (keys == null) {
      actions.forEach(action -> action.accept(found));
      actions.clear();
      keys = found;
    }
    return keys;
  }
}
