package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Comparison;
import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.LuaTable;
import org.jspecify.annotations.Nullable;

/**
 * {@code table.sort}: quicksort with a median of three. It is not stable, and scripts can see where
 * ties land, so a library sort would not give Lua's results.
 */
final class TableSorter {
  private final LuaState state;
  private final LuaTable table;
  private final @Nullable LuaFunction order;

  TableSorter(LuaState state, LuaTable table, @Nullable LuaFunction order) {
    this.state = state;
    this.table = table;
    this.order = order;
  }

  /** Recurses only into the shorter side, which keeps the stack logarithmic. */
  void sort(int from, int to) {
    int low = from;
    int high = to;
    while (low < high) {
      int middle = (low + high) >>> 1;
      orderPair(low, high);
      if (high - low > 1 && !orderPair(low, middle)) {
        orderPair(middle, high);
      }
      if (high - low <= 2) {
        return;
      }
      int split = partition(low, middle, high);
      if (split - low < high - split) {
        sort(low, split - 1);
        low = split + 1;
      } else {
        sort(split + 1, high);
        high = split - 1;
      }
    }
  }

  private int partition(int low, int middle, int high) {
    Object pivot = table.get(middle);
    swap(middle, high - 1);
    int up = low;
    int down = high - 1;
    while (true) {
      while (precedes(table.get(++up), pivot)) {
        requireConsistent(up <= high);
      }
      while (precedes(pivot, table.get(--down))) {
        requireConsistent(down >= low);
      }
      if (down < up) {
        swap(high - 1, up);
        return up;
      }
      swap(up, down);
    }
  }

  private void requireConsistent(boolean inBounds) {
    if (!inBounds) {
      throw state.error("invalid order function for sorting");
    }
  }

  /** Returns whether the two had to change places. */
  private boolean orderPair(int first, int second) {
    boolean reversed = precedes(table.get(second), table.get(first));
    if (reversed) {
      swap(first, second);
    }
    return reversed;
  }

  private boolean precedes(@Nullable Object a, @Nullable Object b) {
    state.work(1);
    return order == null
        ? Comparison.less(a, b, state, null)
        : Values.isTrue(Results.first(state.call(order, a, b)));
  }

  private void swap(int i, int j) {
    Object moved = Indexing.writable(table).get(i);
    table.put(i, table.get(j), state.memory());
    table.put(j, moved, state.memory());
  }
}
