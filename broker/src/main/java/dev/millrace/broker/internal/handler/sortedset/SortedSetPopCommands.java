package dev.millrace.broker.internal.handler.sortedset;

import static dev.millrace.broker.internal.command.Flag.BLOCKING;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static dev.millrace.broker.internal.types.SortedSetValue.TYPE;

import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.handler.common.MultiPop;
import dev.millrace.broker.internal.handler.common.Timeouts;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SortedSetValue;

/** Taking the lowest or highest members of sorted sets, with the forms that wait. */
final class SortedSetPopCommands {
  private static final Event POPPED_MIN = new Event(NotifyFlag.SORTED_SET, "zpopmin");
  private static final Event POPPED_MAX = new Event(NotifyFlag.SORTED_SET, "zpopmax");
  private static final Blocking FOR_MEMBER = Blocking.toPop(TYPE);
  private static final String MULTI_POP_SYNTAX = "numkeys:int key... (MIN|MAX) [COUNT count:int]";

  private SortedSetPopCommands() {}

  static void declare(CommandTable.Family sets) {
    declareEnd(sets, "ZPOPMIN", "lowest", false);
    declareEnd(sets, "ZPOPMAX", "highest", true);
    sets.add("ZMPOP", -4, SortedSetPopCommands::multiPop)
        .syntax(MULTI_POP_SYNTAX)
        .summary("Takes members from the first of these sorted sets that has any.")
        .flags(WRITE)
        .keys(KeySpec.counted(1, KeyUse.READ_DELETE));
    sets.add("BZMPOP", -5, SortedSetPopCommands::multiPopOrWait)
        .syntax("timeout:double " + MULTI_POP_SYNTAX)
        .summary("As ZMPOP, but waits for a member.")
        .flags(WRITE, BLOCKING)
        .keys(KeySpec.counted(2, KeyUse.READ_DELETE));
  }

  private static void declareEnd(CommandTable.Family sets, String name, String end, boolean max) {
    sets.add(name, -2, call -> pop(call, max))
        .syntax("key [count:int]")
        .summary("Takes the members with the " + end + " scores.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_DELETE);
    sets.add("B" + name, -3, call -> popOrWait(call, max))
        .syntax("key... timeout:double")
        .summary("Takes the " + end + " member of the first sorted set that has one, or waits.")
        .flags(WRITE, BLOCKING, FAST)
        .keys(new KeySpec.Range(1, -2, 1, KeyUse.READ_DELETE));
  }

  private static void pop(Call call, boolean max) {
    if (call.count() > 3) {
      throw ErrorReply.syntax();
    }
    boolean counted = call.count() == 3;
    long wanted = counted ? MultiPop.popCount(call, 2) : 1;
    SortedSetValue set = call.db().write(call.arg(1), TYPE);
    if (set == null || wanted == 0) {
      call.reply().array(0);
    } else {
      MemberReply out = new MemberReply(call.reply(), true, counted && call.reply().isResp3());
      takeArray(call, call.arg(1), set, max, wanted, out);
    }
  }

  private static void popOrWait(Call call, boolean max) {
    int last = call.count() - 1;
    long timeoutMillis = Timeouts.fromSeconds(call, last);
    for (int i = 1; i < last; i++) {
      SortedSetValue set = call.db().write(call.arg(i), TYPE);
      if (set != null) {
        call.reply().array(3);
        call.reply().bulk(call.arg(i));
        take(call, call.arg(i), set, max, 1, new MemberReply(call.reply(), true, false));
        return;
      }
    }
    call.block(FOR_MEMBER, call.args(1, last), timeoutMillis);
  }

  private static void multiPop(Call call) {
    if (!tryPop(call, MultiPop.parse(call, 1, "MIN", "MAX"))) {
      call.reply().nullArray();
    }
  }

  private static void multiPopOrWait(Call call) {
    MultiPop pop = MultiPop.parse(call, 2, "MIN", "MAX");
    long timeoutMillis = Timeouts.fromSeconds(call, 1);
    if (!tryPop(call, pop)) {
      call.block(FOR_MEMBER, pop.keys(), timeoutMillis);
    }
  }

  private static boolean tryPop(Call call, MultiPop pop) {
    for (byte[] key : pop.keys()) {
      SortedSetValue set = call.db().write(key, TYPE);
      if (set != null) {
        call.reply().array(2);
        call.reply().bulk(key);
        MemberReply out = new MemberReply(call.reply(), true, true);
        takeArray(call, key, set, !pop.fromFirst(), pop.count(), out);
        return true;
      }
    }
    return false;
  }

  private static void takeArray(
      Call call, byte[] key, SortedSetValue set, boolean max, long wanted, MemberReply out) {
    int count = (int) Math.min(wanted, set.size());
    out.begin(count);
    take(call, key, set, max, count, out);
  }

  private static void take(
      Call call, byte[] key, SortedSetValue set, boolean max, int count, MemberReply out) {
    int from = max ? set.size() - count : 0;
    set.visit(from, from + count, max, out);
    set.removeRanks(from, from + count);
    call.db().announce(key, max ? POPPED_MAX : POPPED_MIN);
  }
}
