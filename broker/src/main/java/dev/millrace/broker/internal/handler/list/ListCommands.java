package dev.millrace.broker.internal.handler.list;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.IndexRange;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.ListValue;
import java.util.ArrayList;
import java.util.List;

/** Reading and editing a list by index or by element. {@link ListEndCommands} has the rest. */
public final class ListCommands {
  private static final Event LSET = new Event(NotifyFlag.LIST, "lset");
  private static final Event LINSERT = new Event(NotifyFlag.LIST, "linsert");
  private static final Event LREM = new Event(NotifyFlag.LIST, "lrem");
  private static final Event LTRIM = new Event(NotifyFlag.LIST, "ltrim");

  private ListCommands() {}

  public static void install(Engine engine) {
    engine.keyspace().register(ListValue.TYPE);
    CommandTable.Family lists = engine.commands().family(Group.LIST);
    ListEndCommands.declare(lists);
    lists
        .add("LLEN", 2, ListCommands::length)
        .syntax("key")
        .summary("Counts a list's elements.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    lists
        .add("LINDEX", 3, ListCommands::get)
        .syntax("key index:int")
        .summary("Reads the element at an index; a negative one counts from the right.")
        .flags(READONLY)
        .key(KeyUse.READ);
    lists
        .add("LRANGE", 4, ListCommands::range)
        .syntax("key start:int stop:int")
        .summary("Reads the elements from one index through another.")
        .flags(READONLY)
        .key(KeyUse.READ);
    lists
        .add("LPOS", -3, ListCommands::positions)
        .syntax("key element [RANK rank:int] [COUNT num-matches:int] [MAXLEN len:int]")
        .summary("Finds where an element stands in a list.")
        .flags(READONLY)
        .key(KeyUse.READ);
    lists
        .add("LSET", 4, ListCommands::set)
        .syntax("key index:int element")
        .summary("Replaces the element at an index.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.UPDATE);
    lists
        .add("LINSERT", 5, ListCommands::insert)
        .syntax("key (BEFORE|AFTER) pivot element")
        .summary("Adds an element beside the first match of another.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.INSERT);
    lists
        .add("LREM", 4, ListCommands::remove)
        .syntax("key count:int element")
        .summary(
            "Removes matches of an element: from the left, the right if negative, or all if 0.")
        .flags(WRITE)
        .key(KeyUse.DELETE);
    lists
        .add("LTRIM", 4, ListCommands::trim)
        .syntax("key start:int stop:int")
        .summary("Keeps only the elements from one index through another.")
        .flags(WRITE)
        .key(KeyUse.DELETE);
  }

  private static void length(Call call) {
    ListValue list = call.db().read(call.arg(1), ListValue.TYPE);
    call.reply().integer(list == null ? 0 : list.size());
  }

  private static void get(Call call) {
    ListValue list = call.db().read(call.arg(1), ListValue.TYPE);
    int index = list == null ? -1 : indexArg(call, list);
    if (list == null || index < 0) {
      call.reply().nullBulk();
    } else {
      list.writeRangeTo(call.reply(), index, 1);
    }
  }

  private static void range(Call call) {
    long start = call.longArg(2);
    long stop = call.longArg(3);
    ListValue list = call.db().read(call.arg(1), ListValue.TYPE);
    IndexRange range = IndexRange.of(start, stop, list == null ? 0 : list.size());
    call.reply().array(range.count());
    if (list != null && range.count() > 0) {
      list.writeRangeTo(call.reply(), range.from(), range.count());
    }
  }

  private static void positions(Call call) {
    Search search = new Search(call);
    ListValue list = call.db().read(call.arg(1), ListValue.TYPE);
    if (list != null) {
      list.search(call.arg(2), search.end, search.reach, search::take);
    }
    if (search.counted) {
      call.reply().array(search.found.size());
    } else if (search.found.isEmpty()) {
      call.reply().nullBulk();
    }
    search.found.forEach(call.reply()::integer);
  }

  private static void set(Call call) {
    ListValue list = call.db().write(call.arg(1), ListValue.TYPE);
    if (list == null) {
      throw ErrorReply.noSuchKey();
    }
    int index = indexArg(call, list);
    if (index < 0) {
      throw new ErrorReply("ERR index out of range");
    }
    list.set(index, call.arg(3));
    call.db().announce(call.arg(1), LSET);
    call.reply().ok();
  }

  private static void insert(Call call) {
    boolean after = call.is(2, "AFTER");
    if (!after && !call.is(2, "BEFORE")) {
      throw ErrorReply.syntax();
    }
    ListValue list = call.db().write(call.arg(1), ListValue.TYPE);
    if (list == null) {
      call.reply().integer(0);
      return;
    }
    int pivot = list.indexOf(call.arg(3));
    if (pivot >= 0) {
      list.insert(after ? pivot + 1 : pivot, call.arg(4));
      call.db().announce(call.arg(1), LINSERT);
    }
    call.reply().integer(pivot < 0 ? -1 : list.size());
  }

  private static void remove(Call call) {
    long count = call.longArg(2, -Long.MAX_VALUE, Long.MAX_VALUE);
    ListValue list = call.db().write(call.arg(1), ListValue.TYPE);
    End end = count < 0 ? End.RIGHT : End.LEFT;
    int removed = list == null ? 0 : list.remove(call.arg(3), end, zeroAsAll(Math.abs(count)));
    if (removed > 0) {
      call.db().announce(call.arg(1), LREM);
    }
    call.reply().integer(removed);
  }

  private static void trim(Call call) {
    long start = call.longArg(2);
    long stop = call.longArg(3);
    ListValue list = call.db().write(call.arg(1), ListValue.TYPE);
    if (list != null) {
      IndexRange kept = IndexRange.of(start, stop, list.size());
      list.trim(kept.from(), kept.count());
      call.db().announce(call.arg(1), LTRIM);
    }
    call.reply().ok();
  }

  /** The index that argument 2 names, or -1 if the list has no such element. */
  private static int indexArg(Call call, ListValue list) {
    long given = call.longArg(2);
    long index = given < 0 ? given + list.size() : given;
    return index >= 0 && index < list.size() ? (int) index : -1;
  }

  private static long zeroAsAll(long limit) {
    return limit == 0 ? Long.MAX_VALUE : limit;
  }

  /** The options of {@code LPOS}, and what it has found. */
  private static final class Search {
    final List<Integer> found = new ArrayList<>();
    End end = End.LEFT;
    long reach = Long.MAX_VALUE;
    boolean counted;
    private final Scratch scratch;
    private long toSkip;
    private long wanted = 1;

    Search(Call call) {
      scratch = new Scratch(call);
      for (int i = 3; i < call.count(); i += 2) {
        if (call.is(i, "RANK", 1)) {
          rank(call.longArg(i + 1, -Long.MAX_VALUE, Long.MAX_VALUE));
        } else if (call.is(i, "COUNT", 1)) {
          wanted = zeroAsAll(call.longArg(i + 1, 0, "ERR COUNT can't be negative"));
          counted = true;
        } else if (call.is(i, "MAXLEN", 1)) {
          reach = zeroAsAll(call.longArg(i + 1, 0, "ERR MAXLEN can't be negative"));
        } else {
          throw ErrorReply.syntax();
        }
      }
    }

    /** Takes note of a match, and returns whether more are wanted. */
    boolean take(int index) {
      if (toSkip-- <= 0) {
        scratch.countListed(0);
        found.add(index);
      }
      return found.size() < wanted;
    }

    private void rank(long rank) {
      if (rank == 0) {
        throw new ErrorReply(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ..."
                + " or use negative to start from the end of the list");
      }
      end = rank < 0 ? End.RIGHT : End.LEFT;
      toSkip = Math.abs(rank) - 1;
    }
  }
}
