package dev.millrace.broker.internal.handler.key;

import static dev.millrace.broker.internal.command.Flag.ALWAYS_TOUCHES;
import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.NEVER_TOUCHES;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.handler.common.ScanOptions;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Commands on keys of any type. */
public final class KeyCommands {
  private static final Event RENAME_FROM = new Event(NotifyFlag.GENERIC, "rename_from");
  private static final Event RENAME_TO = new Event(NotifyFlag.GENERIC, "rename_to");
  private static final Event MOVE_FROM = new Event(NotifyFlag.GENERIC, "move_from");
  private static final Event MOVE_TO = new Event(NotifyFlag.GENERIC, "move_to");
  private static final Event COPY_TO = new Event(NotifyFlag.GENERIC, "copy_to");
  private static final String SAME_OBJECT = "ERR source and destination objects are the same";

  private KeyCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family keys = engine.commands().family(Group.GENERIC);
    keys.add("DEL", -2, KeyCommands::delete)
        .syntax("key...")
        .summary("Deletes keys, and counts those that existed.")
        .flags(WRITE)
        .keys(KeySpec.from(1, KeyUse.REMOVE));
    keys.add("UNLINK", -2, KeyCommands::delete)
        .syntax("key...")
        .summary("The same as DEL, which never waits for memory to be freed.")
        .flags(WRITE, FAST)
        .keys(KeySpec.from(1, KeyUse.REMOVE));
    keys.add("EXISTS", -2, KeyCommands::exists)
        .syntax("key...")
        .summary("Counts how many of the keys exist.")
        .flags(READONLY, FAST, NEVER_TOUCHES)
        .keys(KeySpec.from(1, KeyUse.INSPECT));
    keys.add("TOUCH", -2, KeyCommands::exists)
        .syntax("key...")
        .summary("Looks keys up, and counts those that exist.")
        .flags(READONLY, FAST, ALWAYS_TOUCHES)
        .keys(KeySpec.from(1, KeyUse.INSPECT));
    keys.add("TYPE", 2, KeyCommands::type)
        .syntax("key")
        .summary("Names the type of a key's value.")
        .flags(READONLY, FAST, NEVER_TOUCHES)
        .key(KeyUse.INSPECT);
    keys.add("RENAME", 3, KeyCommands::rename)
        .syntax("key newkey:key")
        .summary("Gives a key a new name, replacing any key that has it.")
        .flags(WRITE)
        .keys(KeySpec.at(1, KeyUse.READ_DELETE), KeySpec.at(2, KeyUse.OVERWRITE));
    keys.add("RENAMENX", 3, KeyCommands::renameIfFree)
        .syntax("key newkey:key")
        .summary("Gives a key a new name, if no key has it.")
        .flags(WRITE, FAST)
        .keys(KeySpec.at(1, KeyUse.READ_DELETE), KeySpec.at(2, KeyUse.CREATE));
    keys.add("MOVE", 3, KeyCommands::move)
        .syntax("key db:int")
        .summary("Takes a key to another database, if its name is free there.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_UPDATE);
    keys.add("COPY", -3, KeyCommands::copy)
        .syntax("source:key destination:key [DB destination-db:int] [REPLACE]")
        .summary("Duplicates a key with its deadline.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.READ), KeySpec.at(2, KeyUse.OVERWRITE));
    keys.add("KEYS", 2, KeyCommands::keys)
        .syntax("pattern")
        .summary("Lists every key that matches a glob, in one go.")
        .flags(READONLY)
        .categories(Category.DANGEROUS);
    keys.add("SCAN", -2, KeyCommands::scan)
        .syntax("cursor:int [MATCH pattern] [COUNT count:int] [TYPE type]")
        .summary("Lists the keys a few at a time.")
        .flags(READONLY);
    keys.add("RANDOMKEY", 1, call -> call.reply().bulkOrNull(call.db().keys().random()))
        .summary("Picks a key at random.")
        .flags(READONLY);
  }

  private static void delete(Call call) {
    int deleted = 0;
    for (int i = 1; i < call.count(); i++) {
      deleted += call.db().deleteAndAnnounce(call.arg(i)) ? 1 : 0;
    }
    call.reply().integer(deleted);
  }

  private static void exists(Call call) {
    int found = 0;
    for (int i = 1; i < call.count(); i++) {
      found += call.db().inspect(call.arg(i)) == null ? 0 : 1;
    }
    call.reply().integer(found);
  }

  private static void type(Call call) {
    Value value = call.db().inspect(call.arg(1));
    call.reply().simple(value == null ? "none" : value.type().name());
  }

  private static void rename(Call call) {
    rename(call.db(), call.arg(1), call.arg(2), true);
    call.reply().ok();
  }

  private static void renameIfFree(Call call) {
    Replies.flag(call.reply(), rename(call.db(), call.arg(1), call.arg(2), false));
  }

  private static boolean rename(Database db, byte[] key, byte[] newKey, boolean replace) {
    Value value = db.lookup(key);
    if (value == null) {
      throw ErrorReply.noSuchKey();
    }
    Value replaced = db.lookup(newKey);
    if (Arrays.equals(key, newKey) || (replaced != null && !replace)) {
      return false;
    }
    db.move(key, db, newKey);
    db.announce(key, RENAME_FROM);
    db.announce(newKey, RENAME_TO);
    if (replaced != null) {
      db.announceOverwrite(newKey, replaced.type(), value.type());
    }
    return true;
  }

  private static void move(Call call) {
    DatabaseCommands.refuseInCluster(call);
    Database source = call.db();
    Database target = DatabaseCommands.database(call, 2);
    if (source == target) {
      throw new ErrorReply(SAME_OBJECT);
    }
    byte[] key = call.arg(1);
    boolean moves = source.contains(key) && !target.contains(key);
    if (moves) {
      source.move(key, target, key);
      source.announce(key, MOVE_FROM);
      target.announce(key, MOVE_TO);
    }
    Replies.flag(call.reply(), moves);
  }

  private static void copy(Call call) {
    Database source = call.db();
    Database target = source;
    boolean replace = false;
    for (int i = 3; i < call.count(); i++) {
      if (call.is(i, "REPLACE")) {
        replace = true;
      } else if (call.is(i, "DB", 1)) {
        target = DatabaseCommands.database(call, ++i);
      } else {
        throw ErrorReply.syntax();
      }
    }
    byte[] targetKey = call.arg(2);
    if (source == target && Arrays.equals(call.arg(1), targetKey)) {
      throw new ErrorReply(SAME_OBJECT);
    }
    Value value = source.inspect(call.arg(1));
    Value replaced = value == null ? null : target.lookup(targetKey);
    if (value == null || (replaced != null && !replace)) {
      call.reply().integer(0);
      return;
    }
    new Scratch(call).countBytes(value.heapBytes());
    source.copy(call.arg(1), target, targetKey);
    target.announce(targetKey, COPY_TO);
    if (replaced != null) {
      target.announceOverwrite(targetKey, replaced.type(), value.type());
    }
    call.reply().integer(1);
  }

  private static void keys(Call call) {
    byte[] pattern = call.arg(1);
    boolean all = Glob.isLoneStar(pattern);
    List<byte[]> found = new ArrayList<>();
    Consumer<byte[]> add = new Scratch(call).listingIn(found);
    call.db()
        .keys()
        .forEach(
            key -> {
              if (all || Glob.matches(pattern, key)) {
                add.accept(key);
              }
            });
    call.reply().bulks(found);
  }

  private static void scan(Call call) {
    long cursor = ScanOptions.cursor(call, 1);
    ScanOptions options = new ScanOptions(call, 1, ScanOptions.Extra.TYPE);
    Database db = call.db();
    List<byte[]> found = new ArrayList<>();
    long next = db.keys().scan(cursor, options.count, new Scratch(call).listingIn(found));
    String typeName = options.typeName;
    found.removeIf(key -> !options.matches(key) || (typeName != null && !holds(db, key, typeName)));
    ScanOptions.reply(call, next, found);
  }

  private static boolean holds(Database db, byte[] key, String typeName) {
    Value value = db.lookup(key);
    return value != null && value.type().name().equalsIgnoreCase(typeName);
  }
}
