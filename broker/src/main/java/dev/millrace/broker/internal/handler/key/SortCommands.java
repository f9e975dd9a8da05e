package dev.millrace.broker.internal.handler.key;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.ListValue;
import dev.millrace.broker.internal.types.SetValue;
import dev.millrace.broker.internal.types.SortedSetValue;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code SORT} and {@code SORT_RO}. Text sorts by its bytes, as Redis's does in the C locale. */
public final class SortCommands {
  private static final Event SORTSTORE = new Event(NotifyFlag.LIST, "sortstore");
  private static final String NOT_A_NUMBER =
      "ERR One or more scores can't be converted into double";
  private static final String OPTIONS =
      "key [BY by-pattern:pattern] [LIMIT (offset:int count:int)] [GET get-pattern:pattern]..."
          + " [ASC|DESC] [ALPHA]";

  private final Call call;
  private final Scratch scratch;
  private final List<KeyPattern> gets = new ArrayList<>();
  private KeyPattern by = KeyPattern.ELEMENT;
  private boolean unsorted;
  private boolean descending;
  private boolean alpha;
  private long offset;
  private long limit = Long.MAX_VALUE;
  private byte @Nullable [] destination;

  private SortCommands(Call call, boolean mayStore) {
    this.call = call;
    scratch = new Scratch(call);
    for (int i = 2; i < call.count(); i++) {
      if (call.is(i, "ASC") || call.is(i, "DESC")) {
        descending = call.is(i, "DESC");
      } else if (call.is(i, "ALPHA")) {
        alpha = true;
      } else if (call.is(i, "LIMIT", 2)) {
        offset = Math.max(call.longArg(++i), 0);
        long count = call.longArg(++i);
        limit = count < 0 ? Long.MAX_VALUE : count;
      } else if (mayStore && call.is(i, "STORE", 1)) {
        destination = call.arg(++i);
      } else if (call.is(i, "BY", 1)) {
        by = new KeyPattern(call.text(++i));
        unsorted |= !by.hasStar();
        if (by.hasStar()) {
          requireOwnSlot("BY", call.arg(i));
          requireAllKeys("BY");
        }
      } else if (call.is(i, "GET", 1)) {
        gets.add(new KeyPattern(call.text(++i)));
        requireAllKeys("GET");
        if (!call.is(i, "#")) {
          requireOwnSlot("GET", call.arg(i));
        }
      } else {
        throw ErrorReply.syntax();
      }
    }
    if (gets.isEmpty()) {
      gets.add(KeyPattern.ELEMENT);
    }
  }

  public static void install(Engine engine) {
    CommandTable.Family keys = engine.commands().family(Group.GENERIC);
    Category[] categories = {Category.SET, Category.SORTEDSET, Category.LIST, Category.DANGEROUS};
    keys.add("SORT", -2, call -> new SortCommands(call, true).run())
        .syntax(OPTIONS + " [STORE destination:key]")
        .summary("Sorts the elements of a list, set or sorted set, and returns or stores them.")
        .flags(WRITE, DENYOOM)
        .categories(categories)
        .keys(
            KeySpec.at(1, KeyUse.READ),
            new KeySpec.Derived(KeyUse.READ),
            new KeySpec.OneAfter("STORE", List.of("BY", "GET"), 2, KeyUse.OVERWRITE));
    keys.add("SORT_RO", -2, call -> new SortCommands(call, false).run())
        .syntax(OPTIONS)
        .summary("The same as SORT, but cannot store.")
        .flags(READONLY)
        .categories(categories)
        .keys(KeySpec.at(1, KeyUse.READ), new KeySpec.Derived(KeyUse.READ));
  }

  /** A pattern may name any key, so the caller must be allowed to read them all. */
  private void requireAllKeys(String option) {
    Restrictions restrictions = Restrictions.of(call.session());
    if (restrictions != null
        && restrictions.refusal(
                call, List.of(new Reach(Reach.Extent.PREFIX, Bytes.EMPTY, KeyUse.READ)))
            != null) {
      throw new ErrorReply(
          "ERR " + option + " option of SORT denied due to insufficient ACL permissions.");
    }
  }

  private void requireOwnSlot(String option, byte[] pattern) {
    if (call.isCluster() && !HashSlot.holdsEveryMatch(HashSlot.of(call.arg(1)), pattern)) {
      throw new ErrorReply(
          "ERR "
              + option
              + " option of SORT denied in Cluster mode when keys formed by the pattern may be in"
              + " different slots.");
    }
  }

  private void run() {
    Value source = call.db().inspect(call.arg(1));
    if (source != null && source.type().equals(ListValue.TYPE)) {
      source = call.db().lookup(call.arg(1), ListValue.TYPE);
    }
    List<byte[]> elements = source == null ? List.of() : select(source);
    if (destination == null) {
      call.reply().array(Math.multiplyExact(elements.size(), gets.size()));
      forEachResult(elements, call.reply()::bulkOrNull);
      return;
    }
    ListValue list = call.db().newValue(ListValue.TYPE);
    forEachResult(
        elements,
        result -> {
          byte[] element = result == null ? Bytes.EMPTY : result;
          scratch.countStored(element);
          list.push(End.RIGHT, element);
        });
    call.db().store(destination, list, SORTSTORE);
    call.reply().integer(list.size());
  }

  private void forEachResult(List<byte[]> elements, Consumer<byte @Nullable []> visitor) {
    for (byte[] element : elements) {
      for (KeyPattern get : gets) {
        visitor.accept(get.lookUp(call, element));
      }
    }
  }

  /** The elements within the limit, in their final order. */
  private List<byte[]> select(Value source) {
    int size = sizeOf(source);
    int from = (int) Math.min(offset, size);
    int to = from + (int) Math.min(limit, size - from);
    boolean ordered = !(source instanceof SetValue);
    if (unsorted && ordered && descending) {
      List<byte[]> elements = range(source, size - to, size - from);
      Collections.reverse(elements);
      return elements;
    }
    if (unsorted) {
      if (ordered || (destination == null && !call.isNested())) {
        return range(source, from, to);
      }
      // A set has no order to keep, and what is stored or seen by a script should be repeatable.
      by = KeyPattern.ELEMENT;
      alpha = true;
    }
    List<byte[]> elements = range(source, 0, size);
    Sorter sorter = new Sorter(elements, descending);
    for (int index = 0; index < size; index++) {
      byte[] weight = by.lookUp(call, elements.get(index));
      if (alpha) {
        scratch.countBytes(weight == null ? 0 : weight.length);
        sorter.setSortKey(index, weight);
      } else {
        sorter.setSortKey(index, weight == null ? 0 : Doubles.parse(weight, NOT_A_NUMBER));
      }
    }
    return sorter.range(from, to);
  }

  private static int sizeOf(Value source) {
    if (source instanceof ListValue list) {
      return list.size();
    }
    if (source instanceof SetValue set) {
      return set.size();
    }
    if (source instanceof SortedSetValue sorted) {
      return sorted.size();
    }
    throw ErrorReply.wrongType();
  }

  private List<byte[]> range(Value source, int from, int to) {
    scratch.countElements(to - from);
    List<byte[]> elements = new ArrayList<>();
    if (to == from) {
      return elements;
    }
    // Elements are copied out of a list or set, so they take memory. A sorted set's members are
    // shared.
    if (source instanceof ListValue list) {
      list.forEachInRange(
          from,
          to - from,
          element -> {
            scratch.countBytes(element.length);
            elements.add(element);
          });
      return elements;
    }
    if (source instanceof SortedSetValue sorted) {
      sorted.visit(from, to, false, (member, score) -> elements.add(member));
      return elements;
    }
    scratch.countBytes(source.heapBytes() / sizeOf(source) * to);
    ((SetValue) source).forEachWhile(member -> elements.add(member) && elements.size() < to);
    return elements.subList(from, to);
  }
}
