package dev.millrace.broker.internal.handler.set;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.MultiPop;
import dev.millrace.broker.internal.handler.common.RandomPicks;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.handler.common.ScanOptions;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.SetValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The commands on the members of a set. {@link SetAlgebraCommands} combines whole sets. */
public final class SetCommands {
  private static final Event SADD = new Event(NotifyFlag.SET, "sadd");
  private static final Event SREM = new Event(NotifyFlag.SET, "srem");
  private static final Event SPOP = new Event(NotifyFlag.SET, "spop");

  private record Members(SetValue set) implements RandomPicks.Population<byte[]> {
    @Override
    public int size() {
      return set.size();
    }

    @Override
    public byte[] random(RandomGenerator random) {
      return set.random(random);
    }

    @Override
    public void forEach(Consumer<byte[]> visitor) {
      set.forEach(visitor);
    }

    @Override
    public byte[] nameOf(byte[] member) {
      return member;
    }
  }

  private SetCommands() {}

  public static void install(Engine engine) {
    engine.keyspace().register(SetValue.TYPE);
    CommandTable.Family sets = engine.commands().family(Group.SET);
    SetAlgebraCommands.declare(sets);
    sets.add("SADD", -3, SetCommands::add)
        .syntax("key member...")
        .summary("Adds members, and counts the new ones.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT);
    sets.add("SREM", -3, SetCommands::remove)
        .syntax("key member...")
        .summary("Removes members, and counts those that existed.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE);
    sets.add("SMOVE", 4, SetCommands::move)
        .syntax("source:key destination:key member")
        .summary("Moves a member from one set to another.")
        .flags(WRITE, FAST)
        .keys(KeySpec.at(1, KeyUse.READ_DELETE), KeySpec.at(2, KeyUse.INSERT));
    sets.add("SPOP", -2, SetCommands::pop)
        .syntax("key [count:int]")
        .summary("Removes members at random, and returns them.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_DELETE);
    sets.add("SCARD", 2, SetCommands::size)
        .syntax("key")
        .summary("Counts a set's members.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    sets.add("SISMEMBER", 3, call -> writeMembership(call, read(call)))
        .syntax("key member")
        .summary("Tells whether a set has a member.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    sets.add("SMISMEMBER", -3, SetCommands::containsEach)
        .syntax("key member...")
        .summary("Tells of each member whether a set has it.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    sets.add("SMEMBERS", 2, call -> writeSet(call.reply(), read(call)))
        .syntax("key")
        .summary("Lists a set's members.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("SRANDMEMBER", -2, SetCommands::random)
        .syntax("key [count:int]")
        .summary("Picks members at random; a negative count allows repeats.")
        .flags(READONLY)
        .key(KeyUse.READ);
    sets.add("SSCAN", -3, SetCommands::scan)
        .syntax("key cursor:int [MATCH pattern] [COUNT count:int]")
        .summary("Goes through a set's members a few at a time.")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  static void writeSet(ReplySink reply, @Nullable SetValue set) {
    reply.set(set == null ? 0 : set.size());
    if (set != null) {
      set.writeTo(reply);
    }
  }

  private static @Nullable SetValue read(Call call) {
    return call.db().read(call.arg(1), SetValue.TYPE);
  }

  private static void add(Call call) {
    SetValue set = call.db().writeOrCreate(call.arg(1), SetValue.TYPE);
    int before = set.size();
    for (int i = 2; i < call.count(); i++) {
      set.add(call.arg(i));
    }
    finish(call, SADD, set.size() - before);
  }

  private static void remove(Call call) {
    SetValue set = call.db().write(call.arg(1), SetValue.TYPE);
    int removed = 0;
    for (int i = 2; set != null && i < call.count(); i++) {
      removed += set.remove(call.arg(i)) ? 1 : 0;
    }
    finish(call, SREM, removed);
  }

  private static void finish(Call call, Event event, int changes) {
    if (changes > 0) {
      call.db().announce(call.arg(1), event);
    }
    call.reply().integer(changes);
  }

  private static void move(Call call) {
    Database db = call.db();
    byte[] member = call.arg(3);
    SetValue source = db.write(call.arg(1), SetValue.TYPE);
    SetValue target = source == null ? null : db.lookup(call.arg(2), SetValue.TYPE);
    if (source != null && source != target && source.remove(member)) {
      db.announce(call.arg(1), SREM);
      if (db.writeOrCreate(call.arg(2), SetValue.TYPE).add(member)) {
        db.announce(call.arg(2), SADD);
      }
      Replies.flag(call.reply(), true);
    } else {
      Replies.flag(call.reply(), source != null && source.contains(member));
    }
  }

  private static void pop(Call call) {
    if (call.count() > 3) {
      throw ErrorReply.syntax();
    }
    if (call.count() == 3) {
      popMany(call, MultiPop.popCount(call, 2));
      return;
    }
    SetValue set = call.db().write(call.arg(1), SetValue.TYPE);
    if (set == null) {
      call.reply().nullBulk();
    } else {
      popOne(call, set);
      call.db().announce(call.arg(1), SPOP);
    }
  }

  private static void popMany(Call call, long count) {
    SetValue set = call.db().write(call.arg(1), SetValue.TYPE);
    if (set == null || count == 0) {
      call.reply().set(0);
      return;
    }
    boolean all = count >= set.size();
    if (all) {
      writeSet(call.reply(), set);
    } else {
      // Each pop adds to both the reply and the journal record, and cannot be refused half-way. So
      // the room for both is checked first.
      long bytes = set.heapBytes() / set.size() * count;
      if (bytes > call.memory().heap().replyBytes()) {
        throw Scratch.noRoom();
      }
      new Scratch(call).countRecorded(bytes);
      call.reply().set((int) count);
      for (int popped = 0; popped < count; popped++) {
        popOne(call, set);
      }
    }
    call.db().announce(call.arg(1), SPOP);
    if (all) {
      call.db().deleteAndAnnounce(call.arg(1));
    }
  }

  private static void popOne(Call call, SetValue set) {
    byte[] member = set.random(call.random());
    set.remove(member);
    call.reply().bulk(member);
  }

  private static void size(Call call) {
    SetValue set = read(call);
    call.reply().integer(set == null ? 0 : set.size());
  }

  private static void containsEach(Call call) {
    SetValue set = read(call);
    call.reply().array(call.count() - 2);
    writeMembership(call, set);
  }

  private static void writeMembership(Call call, @Nullable SetValue set) {
    for (int i = 2; i < call.count(); i++) {
      Replies.flag(call.reply(), set != null && set.contains(call.arg(i)));
    }
  }

  private static void random(Call call) {
    RandomPicks picks = call.count() == 2 ? null : RandomPicks.parse(call);
    SetValue set = read(call);
    RandomGenerator random = call.random();
    if (picks == null) {
      call.reply().bulkOrNull(set == null ? null : set.random(random));
    } else {
      call.reply().bulks(set == null ? List.of() : picks.from(new Members(set), call));
    }
  }

  private static void scan(Call call) {
    long cursor = ScanOptions.cursor(call, 2);
    SetValue set = read(call);
    if (set == null) {
      ScanOptions.reply(call, 0, List.of());
      return;
    }
    ScanOptions options = new ScanOptions(call, 2, ScanOptions.Extra.NONE);
    List<byte[]> found = new ArrayList<>();
    long next = set.scan(cursor, options.count, new Scratch(call).listingIn(found));
    found.removeIf(member -> !options.matches(member));
    ScanOptions.reply(call, next, found);
  }
}
