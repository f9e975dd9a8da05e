package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.RankedTree;
import java.util.AbstractList;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Groups or consumers, listed in the order of their names. It forks in constant time. */
final class Directory<E extends Keyed> extends AbstractList<E> {
  private final RankedTree<E> tree;

  Directory() {
    this(new RankedTree<>((left, right) -> Arrays.compareUnsigned(left.key(), right.key())));
  }

  private Directory(RankedTree<E> tree) {
    this.tree = tree;
  }

  Directory<E> fork() {
    return new Directory<>(tree.fork());
  }

  @Override
  public int size() {
    return tree.size();
  }

  @Override
  public E get(int rank) {
    return tree.get(rank);
  }

  @Nullable E find(byte[] name) {
    int rank = tree.countWhile((order, each) -> Arrays.compareUnsigned(each.key(), name) < 0);
    E found = rank < size() ? get(rank) : null;
    return found != null && Arrays.equals(found.key(), name) ? found : null;
  }

  /** Adds an element, in place of any with its name. */
  void put(E element) {
    drop(element);
    tree.add(0, element);
  }

  void drop(E element) {
    tree.remove(0, element);
  }
}
