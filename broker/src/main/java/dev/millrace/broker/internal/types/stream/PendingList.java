package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.collection.RankedTree;
import java.util.Comparator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The pending entries of a group or a consumer, by id. It forks in constant time. */
public final class PendingList {
  private static final Comparator<PendingEntry> BY_ID =
      (left, right) -> left.id().compareTo(right.id());

  private final RankedTree<PendingEntry> tree;

  PendingList() {
    this(new RankedTree<>(BY_ID));
  }

  private PendingList(RankedTree<PendingEntry> tree) {
    this.tree = tree;
  }

  PendingList fork() {
    return new PendingList(tree.fork());
  }

  public int size() {
    return tree.size();
  }

  public PendingEntry get(int rank) {
    return tree.get(rank);
  }

  public @Nullable PendingEntry find(StreamId id) {
    PendingEntry last = tree.last();
    if (last == null || last.id().isBefore(id)) {
      return null;
    }
    PendingEntry found = tree.get(countBelow(id));
    return found.id().equals(id) ? found : null;
  }

  public int countBelow(StreamId id) {
    long wanted = id.order();
    return tree.countWhile(
        (order, entry) -> order == wanted ? entry.id().isBefore(id) : order < wanted);
  }

  /** Visits entries from an id on, until the visitor returns false. It must change nothing. */
  public void visitFrom(StreamId id, Predicate<PendingEntry> visitor) {
    tree.visit(countBelow(id), size(), (order, entry) -> visitor.test(entry));
  }

  void add(PendingEntry entry) {
    tree.add(entry.id().order(), entry);
  }

  void remove(PendingEntry entry) {
    tree.remove(entry.id().order(), entry);
  }
}
