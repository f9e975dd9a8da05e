package dev.millrace.broker.internal.handler.sortedset;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static dev.millrace.broker.internal.types.SortedSetValue.TYPE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.handler.sortedset.SortedSetRange.By;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SortedSetValue;
import org.jspecify.annotations.Nullable;

/** Commands that read, count, copy or remove a range of a sorted set. */
final class SortedSetRangeCommands {
  private static final Event STORED = new Event(NotifyFlag.SORTED_SET, "zrangestore");
  private static final String LIMIT = " [LIMIT offset:int count:int]";

  private SortedSetRangeCommands() {}

  static void declare(CommandTable.Family sets) {
    sets.add("ZRANGE", -4, call -> read(call, null, false))
        .syntax("key start stop [BYSCORE|BYLEX] [REV]" + LIMIT + " [WITHSCORES]")
        .summary("Lists the members between two ranks, scores or names.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZREVRANGE", -4, call -> read(call, By.RANK, true))
        .syntax("key start:int stop:int [WITHSCORES]")
        .summary("Lists the members between two ranks, counted from the highest score.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZRANGEBYSCORE", -4, call -> read(call, By.SCORE, false))
        .syntax("key min:double max:double [WITHSCORES]" + LIMIT)
        .summary("Lists the members between two scores, lowest first.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZREVRANGEBYSCORE", -4, call -> read(call, By.SCORE, true))
        .syntax("key max:double min:double [WITHSCORES]" + LIMIT)
        .summary("Lists the members between two scores, highest first.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZRANGEBYLEX", -4, call -> read(call, By.LEX, false))
        .syntax("key min max" + LIMIT)
        .summary("Lists the members between two names, where all scores are equal.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZREVRANGEBYLEX", -4, call -> read(call, By.LEX, true))
        .syntax("key max min" + LIMIT)
        .summary("Lists the members between two names backwards, where all scores are equal.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZRANGESTORE", -5, SortedSetRangeCommands::store)
        .syntax("dst:key src:key min max [BYSCORE|BYLEX] [REV]" + LIMIT)
        .summary("Copies a range of members to a key.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.OVERWRITE), KeySpec.at(2, KeyUse.READ));
    sets.add("ZCOUNT", 4, call -> count(call, By.SCORE))
        .syntax("key min:double max:double")
        .summary("Counts the members between two scores.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    sets.add("ZLEXCOUNT", 4, call -> count(call, By.LEX))
        .syntax("key min max")
        .summary("Counts the members between two names, where all scores are equal.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    declareRemoval(sets, "zremrangebyrank", By.RANK, "key start:int stop:int", "ranks");
    declareRemoval(sets, "zremrangebyscore", By.SCORE, "key min:double max:double", "scores");
    declareRemoval(sets, "zremrangebylex", By.LEX, "key min max", "names");
  }

  private static void declareRemoval(
      CommandTable.Family sets, String name, By by, String syntax, String bounds) {
    Event event = new Event(NotifyFlag.SORTED_SET, name);
    sets.add(name, 4, call -> remove(call, by, event))
        .syntax(syntax)
        .summary("Removes the members between two " + bounds + ", and counts them.")
        .flags(WRITE)
        .key(KeyUse.DELETE);
  }

  private static void read(Call call, @Nullable By by, boolean reversed) {
    Query query = new Query(call, 1, by, reversed);
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    if (set == null) {
      call.reply().array(0);
    } else {
      MemberReply.of(call.reply(), query.withScores).write(set, query.in(set), query.reversed);
    }
  }

  private static void store(Call call) {
    Query query = new Query(call, 2, null, false);
    SortedSetValue source = call.db().read(call.arg(2), TYPE);
    SortedSetValue copy = call.db().newValue(TYPE);
    if (source != null) {
      requireDefinedOrder(call, query.measure, source);
      RankRange ranks = query.in(source);
      Scratch scratch = new Scratch(call);
      source.visit(
          ranks.from(),
          ranks.to(),
          false,
          (member, score) -> {
            scratch.countStored(member);
            copy.add(member, score);
          });
    }
    call.db().store(call.arg(1), copy, STORED);
    call.reply().integer(copy.size());
  }

  private static void count(Call call, By by) {
    SortedSetRange range = by.parse(call.arg(2), call.arg(3), false);
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    call.reply().integer(set == null ? 0 : range.in(set).size());
  }

  private static void remove(Call call, By by, Event event) {
    SortedSetRange range = by.parse(call.arg(2), call.arg(3), false);
    SortedSetValue set = call.db().write(call.arg(1), TYPE);
    if (set != null) {
      requireDefinedOrder(call, by, set);
    }
    RankRange ranks = set == null ? RankRange.NONE : range.in(set);
    if (set != null && ranks.size() > 0) {
      set.removeRanks(ranks.from(), ranks.to());
      call.db().announce(call.arg(1), event);
    }
    call.reply().integer(ranks.size());
  }

  /** Names are in order only among equal scores. Otherwise a primary's result cannot be known. */
  private static void requireDefinedOrder(Call call, By by, SortedSetValue set) {
    if (by == By.LEX
        && call.status().isApplyingForPrimary()
        && set.get(0).score() != set.get(set.size() - 1).score()) {
      throw new ErrorReply("ERR a range of names has no defined result where the scores differ");
    }
  }

  /** The bounds and options that follow the key. */
  private static final class Query {
    private static final long NO_LIMIT = -1;

    final By measure;
    private final SortedSetRange range;
    private boolean reversed;
    private boolean withScores;
    private long offset;
    private long count = NO_LIMIT;

    /** Only a command that does not fix what its bounds measure takes BYSCORE, BYLEX and REV. */
    Query(Call call, int keyPosition, @Nullable By fixed, boolean fixedReversed) {
      By by = fixed;
      reversed = fixedReversed;
      for (int i = keyPosition + 3; i < call.count(); i++) {
        if (call.is(i, "WITHSCORES") && !call.spec().has(WRITE)) {
          withScores = true;
        } else if (call.is(i, "LIMIT", 2)) {
          offset = call.longArg(++i);
          count = call.longArg(++i);
        } else if (fixed == null && !reversed && call.is(i, "REV")) {
          reversed = true;
        } else if (by == null && call.is(i, "BYSCORE")) {
          by = By.SCORE;
        } else if (by == null && call.is(i, "BYLEX")) {
          by = By.LEX;
        } else {
          throw ErrorReply.syntax();
        }
      }
      if (by == null || by == By.RANK) {
        if (count != NO_LIMIT) {
          throw new ErrorReply(
              "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or"
                  + " BYLEX");
        }
        by = By.RANK;
        offset = 0;
      }
      if (withScores && by == By.LEX) {
        throw new ErrorReply(
            "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
      }
      measure = by;
      range = measure.parse(call.arg(keyPosition + 1), call.arg(keyPosition + 2), reversed);
    }

    RankRange in(SortedSetValue set) {
      return range.in(set).limit(offset, count, reversed);
    }
  }
}
