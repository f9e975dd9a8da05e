package dev.millrace.broker.internal.handler.sortedset;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.handler.sortedset.Combination.Operator;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.ScoredMember;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.List;

/** Unions, intersections and differences of sorted sets. */
public final class SortedSetAlgebraCommands {
  private static final String INPUTS = "numkeys:int key...";
  private static final String SCORING = " [WEIGHTS weight:int...] [AGGREGATE (SUM|MIN|MAX|COUNT)]";

  private SortedSetAlgebraCommands() {}

  static void declare(CommandTable.Family sets) {
    declare(sets, "zunion", Operator.UNION, "that are in any of these sorted sets");
    declare(sets, "zinter", Operator.INTERSECTION, "that are in all of these sorted sets");
    declare(sets, "zdiff", Operator.DIFFERENCE, "of the first sorted set that are in no other");
    sets.add("ZINTERCARD", -3, SortedSetAlgebraCommands::countCommon)
        .syntax(INPUTS + " [LIMIT limit:int]")
        .summary("Counts the members that are in all of these sorted sets.")
        .flags(READONLY)
        .keys(KeySpec.counted(1, KeyUse.READ));
  }

  private static void declare(
      CommandTable.Family sets, String name, Operator operator, String members) {
    String syntax = operator == Operator.DIFFERENCE ? INPUTS : INPUTS + SCORING;
    Event event = new Event(NotifyFlag.SORTED_SET, name + "store");
    sets.add(name, -3, call -> read(call, operator))
        .syntax(syntax + " [WITHSCORES]")
        .summary("Lists the members " + members + ".")
        .flags(READONLY)
        .keys(KeySpec.counted(1, KeyUse.READ));
    sets.add(name + "store", -4, call -> store(call, operator, event))
        .syntax("destination:key " + syntax)
        .summary("Stores the members " + members + ".")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.OVERWRITE), KeySpec.counted(2, KeyUse.READ));
  }

  private static void read(Call call, Operator operator) {
    Combination combination = new Combination(call, 1, operator);
    boolean withScores = false;
    for (int i = combination.firstOption(); i < call.count(); ) {
      if (call.is(i, "WITHSCORES")) {
        withScores = true;
        i++;
      } else {
        i = combination.readScoring(i);
      }
    }
    MemberReply.of(call.reply(), withScores).write(combination.members());
  }

  private static void store(Call call, Operator operator, Event event) {
    Combination combination = new Combination(call, 2, operator);
    for (int i = combination.firstOption(); i < call.count(); ) {
      i = combination.readScoring(i);
    }
    store(call, call.arg(1), combination.members(), event);
  }

  /** Replaces a key with a sorted set of distinct members, and replies with its size. */
  public static void store(Call call, byte[] key, List<ScoredMember> members, Event event) {
    Scratch scratch = new Scratch(call);
    scratch.countElements(members.size());
    SortedSetValue result = call.db().newValue(SortedSetValue.TYPE);
    for (ScoredMember member : members) {
      scratch.countStored(member.key());
      result.add(member.key(), member.score());
    }
    call.db().store(key, result, event);
    call.reply().integer(result.size());
  }

  private static void countCommon(Call call) {
    Combination combination = new Combination(call, 1, Operator.INTERSECTION);
    long limit = 0;
    for (int i = combination.firstOption(); i < call.count(); i += 2) {
      if (!call.is(i, "LIMIT", 1)) {
        throw ErrorReply.syntax();
      }
      limit = call.longArg(i + 1, 0, "ERR LIMIT can't be negative");
    }
    call.reply().integer(combination.countCommon(limit == 0 ? Long.MAX_VALUE : limit));
  }
}
