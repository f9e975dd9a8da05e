package dev.millrace.broker.internal.handler.sortedset;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static dev.millrace.broker.internal.types.SortedSetValue.TYPE;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.RandomPicks;
import dev.millrace.broker.internal.handler.common.ScanOptions;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.ScoredMember;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Commands on single members of a sorted set. Ranges, pops and combinations have own classes. */
public final class SortedSetCommands {
  private static final Event REMOVED = new Event(NotifyFlag.SORTED_SET, "zrem");

  private SortedSetCommands() {}

  public static void install(Engine engine) {
    engine.keyspace().register(TYPE);
    CommandTable.Family sets = engine.commands().family(Group.SORTED_SET);
    SortedSetRangeCommands.declare(sets);
    SortedSetPopCommands.declare(sets);
    SortedSetAlgebraCommands.declare(sets);
    sets.add("ZADD", -4, call -> new ScoreUpdate(call).runWithOptions())
        .syntax("key [NX|XX] [GT|LT] [CH] [INCR] (score:double member)...")
        .summary("Adds members to a sorted set, or gives them new scores.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
    sets.add("ZINCRBY", 4, call -> new ScoreUpdate(call).increment())
        .syntax("key increment:int member")
        .summary("Adds to a member's score, which starts at zero.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.READ_UPDATE);
    sets.add("ZREM", -3, SortedSetCommands::remove)
        .syntax("key member...")
        .summary("Removes members from a sorted set, and counts those that were there.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE);
    sets.add("ZCARD", 2, SortedSetCommands::size)
        .syntax("key")
        .summary("Counts a sorted set's members.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    sets.add("ZSCORE", 3, SortedSetCommands::score)
        .syntax("key member")
        .summary("Reads a member's score.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    sets.add("ZMSCORE", -3, SortedSetCommands::scores)
        .syntax("key member...")
        .summary("Reads the scores of several members.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    sets.add("ZRANK", -3, call -> rank(call, false))
        .syntax("key member [WITHSCORE]")
        .summary("Counts the members that come before one.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    sets.add("ZREVRANK", -3, call -> rank(call, true))
        .syntax("key member [WITHSCORE]")
        .summary("Counts the members that come after one.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    sets.add("ZRANDMEMBER", -2, SortedSetCommands::pick)
        .syntax("key [count:int [WITHSCORES]]")
        .summary("Picks members at random; with a negative count they may repeat.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("ZSCAN", -3, SortedSetCommands::scan)
        .syntax("key cursor:int [MATCH pattern] [COUNT count:int]")
        .summary("Lists members and their scores a few at a time.")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  /** The member's score, or NaN if it or the set is missing. */
  public static double scoreIn(@Nullable SortedSetValue set, byte[] member) {
    return set == null ? Double.NaN : set.score(member);
  }

  private static void remove(Call call) {
    SortedSetValue set = call.db().write(call.arg(1), TYPE);
    int removed = 0;
    for (int i = 2; set != null && i < call.count(); i++) {
      removed += set.remove(call.arg(i)) ? 1 : 0;
    }
    if (removed > 0) {
      call.db().announce(call.arg(1), REMOVED);
    }
    call.reply().integer(removed);
  }

  private static void size(Call call) {
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    call.reply().integer(set == null ? 0 : set.size());
  }

  private static void score(Call call) {
    MemberReply.scoreOrNull(call.reply(), scoreIn(call.db().read(call.arg(1), TYPE), call.arg(2)));
  }

  private static void scores(Call call) {
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    call.reply().array(call.count() - 2);
    for (byte[] member : call.argsFrom(2)) {
      MemberReply.scoreOrNull(call.reply(), scoreIn(set, member));
    }
  }

  private static void rank(Call call, boolean reversed) {
    if (call.count() > 4) {
      throw call.wrongArity();
    }
    boolean withScore = call.count() == 4;
    if (withScore && !call.is(3, "WITHSCORE")) {
      throw ErrorReply.syntax();
    }
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    double score = scoreIn(set, call.arg(2));
    ReplySink reply = call.reply();
    if (set == null || Double.isNaN(score)) {
      if (withScore) {
        reply.nullArray();
      } else {
        reply.nullBulk();
      }
      return;
    }
    int rank = set.rank(call.arg(2), score);
    if (withScore) {
      reply.array(2);
    }
    reply.integer(reversed ? set.size() - 1 - rank : rank);
    if (withScore) {
      reply.doubleValue(score);
    }
  }

  private static void pick(Call call) {
    RandomPicks picks = call.count() == 2 ? null : RandomPicks.parse(call, "WITHSCORES");
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    RandomGenerator random = call.random();
    if (picks == null) {
      call.reply().bulkOrNull(set == null ? null : new Members(set).random(random).key());
    } else {
      MemberReply.of(call.reply(), picks.withValues())
          .write(set == null ? List.of() : picks.from(new Members(set), call));
    }
  }

  private static void scan(Call call) {
    long cursor = ScanOptions.cursor(call, 2);
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    if (set == null) {
      ScanOptions.reply(call, 0, List.of());
      return;
    }
    ScanOptions options = new ScanOptions(call, 2, ScanOptions.Extra.NONE);
    List<byte[]> found = new ArrayList<>();
    Consumer<byte[]> add = new Scratch(call).listingIn(found);
    SortedSetValue.Visitor collector =
        (member, score) -> {
          if (options.matches(member)) {
            add.accept(member);
            add.accept(Doubles.format(score));
          }
        };
    ScanOptions.reply(call, set.scan(cursor, options.count, collector), found);
  }

  private record Members(SortedSetValue set) implements RandomPicks.Population<ScoredMember> {
    @Override
    public int size() {
      return set.size();
    }

    @Override
    public ScoredMember random(RandomGenerator random) {
      return set.get(random.nextInt(set.size()));
    }

    /** From the highest down, as Redis lists them when all are picked. */
    @Override
    public void forEach(Consumer<ScoredMember> visitor) {
      set.visit(
          0, size(), true, (member, score) -> visitor.accept(new ScoredMember(member, score)));
    }

    @Override
    public byte[] nameOf(ScoredMember member) {
      return member.key();
    }
  }
}
