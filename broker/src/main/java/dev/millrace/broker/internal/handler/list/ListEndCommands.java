package dev.millrace.broker.internal.handler.list;

import static dev.millrace.broker.internal.collection.End.LEFT;
import static dev.millrace.broker.internal.collection.End.RIGHT;
import static dev.millrace.broker.internal.command.Flag.BLOCKING;
import static dev.millrace.broker.internal.command.Flag.CONSUMES;
import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.handler.common.MultiPop;
import dev.millrace.broker.internal.handler.common.Timeouts;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.ListValue;

/** Pushing, popping and moving at the ends of lists, with the forms that wait. */
final class ListEndCommands {
  private static final Event LPUSH = new Event(NotifyFlag.LIST, "lpush");
  private static final Event RPUSH = new Event(NotifyFlag.LIST, "rpush");
  private static final Event LPOP = new Event(NotifyFlag.LIST, "lpop");
  private static final Event RPOP = new Event(NotifyFlag.LIST, "rpop");
  private static final Blocking FOR_ELEMENT = Blocking.toPop(ListValue.TYPE);
  private static final String MOVE_SYNTAX = "source:key destination:key";
  private static final String ENDS_SYNTAX = " (LEFT|RIGHT) (LEFT|RIGHT)";
  private static final String MULTI_POP_SYNTAX =
      "numkeys:int key... (LEFT|RIGHT) [COUNT count:int]";

  private ListEndCommands() {}

  static void declare(CommandTable.Family lists) {
    declareEnd(lists, LEFT, "L", "left");
    declareEnd(lists, RIGHT, "R", "right");
    moving(lists.add("LMOVE", 5, call -> move(call, endArg(call, 3), endArg(call, 4))))
        .syntax(MOVE_SYNTAX + ENDS_SYNTAX)
        .summary("Moves an element from an end of one list to an end of another.");
    moving(lists.add("RPOPLPUSH", 3, call -> move(call, RIGHT, LEFT)))
        .syntax(MOVE_SYNTAX)
        .summary("Moves an element from the right of one list to the left of another.");
    moving(lists.add("BLMOVE", 6, call -> moveOrWait(call, endArg(call, 3), endArg(call, 4))))
        .syntax(MOVE_SYNTAX + ENDS_SYNTAX + " timeout:double")
        .summary("As LMOVE, but waits for an element.")
        .flags(BLOCKING);
    moving(lists.add("BRPOPLPUSH", 4, call -> moveOrWait(call, RIGHT, LEFT)))
        .syntax(MOVE_SYNTAX + " timeout:double")
        .summary("As RPOPLPUSH, but waits for an element.")
        .flags(BLOCKING);
    lists
        .add("LMPOP", -4, ListEndCommands::multiPop)
        .syntax(MULTI_POP_SYNTAX)
        .summary("Takes elements from the first of these lists that has any.")
        .flags(WRITE)
        .keys(KeySpec.counted(1, KeyUse.READ_DELETE));
    lists
        .add("BLMPOP", -5, ListEndCommands::multiPopOrWait)
        .syntax("timeout:double " + MULTI_POP_SYNTAX)
        .summary("As LMPOP, but waits for an element.")
        .flags(WRITE, BLOCKING)
        .keys(KeySpec.counted(2, KeyUse.READ_DELETE));
  }

  private static void declareEnd(CommandTable.Family lists, End end, String letter, String side) {
    lists
        .add(letter + "PUSH", -3, call -> push(call, end))
        .syntax("key element...")
        .summary("Adds elements on the " + side + " of a list, one after the other.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT);
    lists
        .add(letter + "PUSHX", -3, call -> pushIfExists(call, end))
        .syntax("key element...")
        .summary("As " + letter + "PUSH, but never creates the list.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT);
    lists
        .add(letter + "POP", -2, call -> pop(call, end))
        .syntax("key [count:int]")
        .summary("Takes elements from the " + side + " of a list.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_DELETE);
    lists
        .add("B" + letter + "POP", -3, call -> popOrWait(call, end))
        .syntax("key... timeout:double")
        .summary("Takes the " + side + "most element of the first list that has one, or waits.")
        .flags(WRITE, BLOCKING)
        .keys(new KeySpec.Range(1, -2, 1, KeyUse.READ_DELETE));
  }

  private static Declaration moving(Declaration command) {
    return command
        .flags(WRITE, DENYOOM, CONSUMES)
        .keys(KeySpec.at(1, KeyUse.READ_DELETE), KeySpec.at(2, KeyUse.INSERT));
  }

  private static void push(Call call, End end) {
    Database db = call.db();
    ListValue list = db.writeOrCreate(call.arg(1), ListValue.TYPE);
    for (int i = 2; i < call.count(); i++) {
      list.push(end, call.arg(i));
    }
    db.announce(call.arg(1), pushEvent(end));
    call.reply().integer(list.size());
  }

  private static void pushIfExists(Call call, End end) {
    if (call.db().contains(call.arg(1))) {
      push(call, end);
    } else {
      call.reply().integer(0);
    }
  }

  private static void pop(Call call, End end) {
    if (call.count() == 2) {
      ListValue list = call.db().write(call.arg(1), ListValue.TYPE);
      if (list == null) {
        call.reply().nullBulk();
      } else {
        take(call, call.arg(1), list, end, 1);
      }
      return;
    }
    if (call.count() > 3) {
      throw call.wrongArity();
    }
    long count = MultiPop.popCount(call, 2);
    ListValue list = call.db().write(call.arg(1), ListValue.TYPE);
    if (list == null) {
      call.reply().nullArray();
    } else {
      takeArray(call, call.arg(1), list, end, count);
    }
  }

  private static void popOrWait(Call call, End end) {
    int last = call.count() - 1;
    long timeoutMillis = Timeouts.fromSeconds(call, last);
    for (int i = 1; i < last; i++) {
      ListValue list = call.db().write(call.arg(i), ListValue.TYPE);
      if (list != null) {
        call.reply().array(2);
        call.reply().bulk(call.arg(i));
        take(call, call.arg(i), list, end, 1);
        return;
      }
    }
    call.block(FOR_ELEMENT, call.args(1, last), timeoutMillis);
  }

  private static void multiPop(Call call) {
    if (!tryPop(call, MultiPop.parse(call, 1, "LEFT", "RIGHT"))) {
      call.reply().nullArray();
    }
  }

  private static void multiPopOrWait(Call call) {
    MultiPop pop = MultiPop.parse(call, 2, "LEFT", "RIGHT");
    long timeoutMillis = Timeouts.fromSeconds(call, 1);
    if (!tryPop(call, pop)) {
      call.block(FOR_ELEMENT, pop.keys(), timeoutMillis);
    }
  }

  private static boolean tryPop(Call call, MultiPop pop) {
    for (byte[] key : pop.keys()) {
      ListValue list = call.db().write(key, ListValue.TYPE);
      if (list != null) {
        call.reply().array(2);
        call.reply().bulk(key);
        takeArray(call, key, list, pop.fromFirst() ? LEFT : RIGHT, pop.count());
        return true;
      }
    }
    return false;
  }

  private static void takeArray(Call call, byte[] key, ListValue list, End end, long wanted) {
    int count = (int) Math.min(wanted, list.size());
    call.reply().array(count);
    if (count > 0) {
      take(call, key, list, end, count);
    }
  }

  private static void take(Call call, byte[] key, ListValue list, End end, int count) {
    list.writeTo(call.reply(), end, count);
    list.drop(end, count);
    call.db().announce(key, popEvent(end));
  }

  private static void move(Call call, End from, End to) {
    if (!tryMove(call, from, to)) {
      call.reply().nullBulk();
    }
  }

  private static void moveOrWait(Call call, End from, End to) {
    long timeoutMillis = Timeouts.fromSeconds(call, call.count() - 1);
    if (call.isNested()) {
      // A nested call cannot wait. As on Redis, an empty list then gives a null string, while a
      // timeout gives a null array.
      move(call, from, to);
    } else if (!tryMove(call, from, to)) {
      call.block(FOR_ELEMENT, call.args(1, 2), timeoutMillis);
    }
  }

  private static boolean tryMove(Call call, End from, End to) {
    Database db = call.db();
    ListValue source = db.write(call.arg(1), ListValue.TYPE);
    if (source == null) {
      return false;
    }
    byte[] element = source.get(from.indexAt(0, source.size()));
    ListValue destination = db.writeOrCreate(call.arg(2), ListValue.TYPE);
    // Pushing first loses nothing if the push is refused; within one list the result is the same.
    destination.push(to, element);
    source.drop(from, 1);
    db.announce(call.arg(2), pushEvent(to));
    db.announce(call.arg(1), popEvent(from));
    call.reply().bulk(element);
    return true;
  }

  private static End endArg(Call call, int position) {
    if (call.is(position, "LEFT")) {
      return LEFT;
    }
    if (call.is(position, "RIGHT")) {
      return RIGHT;
    }
    throw ErrorReply.syntax();
  }

  private static Event pushEvent(End end) {
    return end == LEFT ? LPUSH : RPUSH;
  }

  private static Event popEvent(End end) {
    return end == LEFT ? LPOP : RPOP;
  }
}
