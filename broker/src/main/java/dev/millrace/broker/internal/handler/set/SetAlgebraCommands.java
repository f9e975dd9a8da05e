package dev.millrace.broker.internal.handler.set;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Handler;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.handler.common.MultiPop;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SetValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Unions, intersections and differences of sets. A missing key is an empty set. */
final class SetAlgebraCommands {
  /** Gives the members of a result. Only a union gives any twice. */
  @FunctionalInterface
  private interface Combination {
    void visit(Call call, List<SetValue> sets, Consumer<byte[]> visitor);
  }

  /** A difference probes up to this many sets for each member, rather than merging them first. */
  private static final int MAX_PROBED_SETS = 4;

  private SetAlgebraCommands() {}

  static void declare(CommandTable.Family sets) {
    Combination union = (call, inputs, visitor) -> SetValue.forEachOfAny(inputs, visitor);
    Combination intersection =
        (call, inputs, visitor) -> intersect(inputs, Long.MAX_VALUE, visitor);
    Combination difference = SetAlgebraCommands::subtract;
    pair(
        sets,
        "SUNION",
        union,
        "that any of the sets has",
        call ->
            SetCommands.writeSet(
                call.reply(), combine(call, 1, union, new Scratch(call)::countHeld)));
    pair(
        sets,
        "SINTER",
        intersection,
        "that all of the sets have",
        call -> list(call, intersection));
    pair(sets, "SDIFF", difference, "that only the first set has", call -> list(call, difference));
    sets.add("SINTERCARD", -3, SetAlgebraCommands::countIntersection)
        .syntax("numkeys:int key... [LIMIT limit:int]")
        .summary("Counts the members that all of the sets have.")
        .flags(READONLY)
        .keys(KeySpec.counted(1, KeyUse.READ));
  }

  /** Declares a command that lists a result, and its twin that stores it. */
  private static void pair(
      CommandTable.Family sets, String name, Combination how, String which, Handler lister) {
    sets.add(name, -2, lister)
        .syntax("key...")
        .summary("Lists the members " + which + ".")
        .flags(READONLY)
        .keys(KeySpec.from(1, KeyUse.READ));
    Event event = new Event(NotifyFlag.SET, name.toLowerCase(Locale.ROOT) + "store");
    sets.add(name + "STORE", -3, call -> store(call, how, event))
        .syntax("destination:key key...")
        .summary("Stores the members " + which + ".")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.OVERWRITE), KeySpec.from(2, KeyUse.READ));
  }

  private static void list(Call call, Combination how) {
    List<byte[]> members = new ArrayList<>();
    how.visit(call, read(call, call.argsFrom(1)), new Scratch(call).listingIn(members));
    call.reply().set(members.size());
    members.forEach(call.reply()::bulk);
  }

  private static void store(Call call, Combination how, Event event) {
    SetValue result = combine(call, 2, how, new Scratch(call)::countStored);
    call.db().store(call.arg(1), result, event);
    call.reply().integer(result.size());
  }

  private static SetValue combine(
      Call call, int firstKey, Combination how, Consumer<byte[]> onAdded) {
    SetValue result = call.db().newValue(SetValue.TYPE);
    how.visit(
        call,
        read(call, call.argsFrom(firstKey)),
        member -> {
          if (result.add(member)) {
            onAdded.accept(member);
          }
        });
    return result;
  }

  private static void countIntersection(Call call) {
    long keyCount = MultiPop.keyCount(call, 1);
    if (keyCount > call.count() - 2) {
      throw new ErrorReply("ERR Number of keys can't be greater than number of args");
    }
    int keysEnd = 2 + (int) keyCount;
    long limit = 0;
    for (int i = keysEnd; i < call.count(); i += 2) {
      if (!call.is(i, "LIMIT", 1)) {
        throw ErrorReply.syntax();
      }
      limit = call.longArg(i + 1, 0, "ERR LIMIT can't be negative");
    }
    List<SetValue> sets = read(call, call.args(2, keysEnd));
    call.reply().integer(intersect(sets, limit == 0 ? Long.MAX_VALUE : limit, member -> {}));
  }

  private static List<SetValue> read(Call call, List<byte[]> keys) {
    List<SetValue> sets = new ArrayList<>(keys.size());
    for (byte[] key : keys) {
      SetValue set = call.db().read(key, SetValue.TYPE);
      sets.add(set != null ? set : call.db().newValue(SetValue.TYPE));
    }
    return sets;
  }

  /** Visits up to {@code limit} common members, and counts them. */
  private static long intersect(List<SetValue> sets, long limit, Consumer<byte[]> visitor) {
    sets.sort(Comparator.comparingInt(SetValue::size));
    long[] found = {0};
    sets.get(0)
        .forEachAgreed(
            sets.subList(1, sets.size()),
            true,
            member -> {
              visitor.accept(member);
              return ++found[0] < limit;
            });
    return found[0];
  }

  private static void subtract(Call call, List<SetValue> sets, Consumer<byte[]> visitor) {
    List<SetValue> probed = sets.size() > MAX_PROBED_SETS ? withSmallOnesMerged(call, sets) : sets;
    probed
        .get(0)
        .forEachAgreed(
            probed.subList(1, probed.size()),
            false,
            member -> {
              visitor.accept(member);
              return true;
            });
  }

  /**
   * Merges the sets smaller than the first, as far as there is room, so that a difference takes
   * linear time.
   */
  private static List<SetValue> withSmallOnesMerged(Call call, List<SetValue> sets) {
    long roomBytes = new Scratch(call).roomBytes() / 2;
    SetValue merged = call.db().newValue(SetValue.TYPE);
    List<SetValue> fewer = new ArrayList<>(List.of(sets.get(0), merged));
    for (SetValue set : sets.subList(1, sets.size())) {
      if (set.size() < sets.get(0).size() && merged.heapBytes() + set.heapBytes() < roomBytes) {
        set.forEach(merged::add);
      } else {
        fewer.add(set);
      }
    }
    return fewer;
  }
}
