package dev.millrace.broker.internal.handler.string;

import static dev.millrace.broker.internal.command.Flag.CONSTANT_TIME;
import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static dev.millrace.broker.internal.keyspace.Database.NO_EXPIRY;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.handler.common.Keywords;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;

/** Reading and replacing whole strings. */
public final class StringCommands {
  private static final Event SET = new Event(NotifyFlag.STRING, "set");
  private static final String INVALID_KEY_COUNT = "ERR invalid numkeys value";

  private StringCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family strings = engine.commands().family(Group.STRING);
    declareReads(strings);
    declareWrites(strings);
  }

  private static void declareReads(CommandTable.Family strings) {
    strings
        .add("GET", 2, StringCommands::get)
        .syntax("key")
        .summary("Reads a string.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    strings
        .add("MGET", -2, StringCommands::getMany)
        .syntax("key...")
        .summary("Reads several strings, with a null for each key that holds none.")
        .flags(READONLY, FAST)
        .keys(KeySpec.from(1, KeyUse.READ));
    strings
        .add("DIGEST", 2, StringCommands::digest)
        .syntax("key")
        .summary("Gives the hash of a string that IFDEQ and IFDNE compare with.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    strings
        .add("GETDEL", 2, StringCommands::getAndDelete)
        .syntax("key")
        .summary("Reads a string and deletes it.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_DELETE);
    strings
        .add("GETEX", -2, StringCommands::getAndExpire)
        .syntax("key [" + Expiry.SYNTAX + "|PERSIST]")
        .summary("Reads a string and changes its deadline.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_UPDATE);
    strings
        .add("DELEX", -2, StringCommands::deleteIf)
        .syntax("key [" + ValueCondition.SYNTAX + "]")
        .summary("Deletes a key if its string passes a comparison.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE)
        .keyUseByCall(args -> ValueCondition.isAmong(args, 2) ? KeyUse.DELETE : KeyUse.REMOVE);
  }

  private static void declareWrites(CommandTable.Family strings) {
    String lifetime = "[" + Expiry.SYNTAX + "|KEEPTTL]";
    strings
        .add("SET", -3, StringCommands::set)
        .syntax("key value [NX|XX|" + ValueCondition.SYNTAX + "] [GET] " + lifetime)
        .summary("Stores a string in place of whatever the key holds.")
        .flags(WRITE, DENYOOM, CONSTANT_TIME)
        .key(KeyUse.READ_UPDATE)
        .keyUseByCall(StringCommands::keyUseOfSet);
    strings
        .add("SETNX", 3, call -> Replies.flag(call.reply(), setAllIfMissing(call)))
        .syntax("key value")
        .summary("Stores a string if the key is free.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.CREATE);
    strings
        .add("SETEX", 4, call -> setExpiring(call, Expiry.EX))
        .syntax("key seconds:int value")
        .summary("Stores a string that expires after a number of seconds.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.OVERWRITE);
    strings
        .add("PSETEX", 4, call -> setExpiring(call, Expiry.PX))
        .syntax("key milliseconds:int value")
        .summary("Stores a string that expires after a number of milliseconds.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.OVERWRITE);
    strings
        .add("GETSET", 3, StringCommands::getAndSet)
        .syntax("key value")
        .summary("Stores a string and gives the one before it.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.READ_UPDATE);
    strings
        .add("MSET", -3, StringCommands::setMany)
        .syntax("(key value)...")
        .summary("Stores several strings at once.")
        .flags(WRITE, DENYOOM)
        .keys(new KeySpec.Range(1, -1, 2, KeyUse.OVERWRITE));
    strings
        .add("MSETNX", -3, call -> Replies.flag(call.reply(), setAllIfMissing(call)))
        .syntax("(key value)...")
        .summary("Stores several strings if all of their keys are free.")
        .flags(WRITE, DENYOOM)
        .keys(new KeySpec.Range(1, -1, 2, KeyUse.CREATE));
    strings
        .add("MSETEX", -4, StringCommands::setManyExpiring)
        .syntax("numkeys:int (key value)... [NX|XX] " + lifetime)
        .summary("Stores several strings with one deadline, all or none.")
        .flags(WRITE, DENYOOM)
        .keys(new KeySpec.Counted(1, 2, KeyUse.OVERWRITE));
  }

  private static void get(Call call) {
    Replies.stringOrNull(call.reply(), call.db().read(call.arg(1), StringValue.TYPE));
  }

  private static void getMany(Call call) {
    call.reply().array(call.count() - 1);
    for (int i = 1; i < call.count(); i++) {
      Replies.stringOrNull(call.reply(), call.db().readIf(call.arg(i), StringValue.TYPE));
    }
  }

  private static void digest(Call call) {
    StringValue value = call.db().read(call.arg(1), StringValue.TYPE);
    if (value == null) {
      call.reply().nullBulk();
    } else {
      call.reply().bulk(ValueCondition.digest(value));
    }
  }

  private static void getAndDelete(Call call) {
    get(call);
    call.db().deleteAndAnnounce(call.arg(1));
  }

  private static void getAndExpire(Call call) {
    StringOptions options = new StringOptions(call, 2, StringOptions.Of.GETEX);
    byte[] key = call.arg(1);
    StringValue value = call.db().read(key, StringValue.TYPE);
    // As on Redis, a bad deadline is no error if the key is missing.
    long deadlineMillis = value == null ? NO_EXPIRY : options.deadlineMillis(call);
    Replies.stringOrNull(call.reply(), value);
    if (deadlineMillis != NO_EXPIRY) {
      Expiry.apply(call, key, deadlineMillis);
    } else if (options.persists) {
      Expiry.clear(call.db(), key);
    }
  }

  private static void deleteIf(Call call) {
    if (call.count() != 2 && call.count() != 4) {
      throw call.wrongArity();
    }
    boolean passes = call.count() == 2 || passesCondition(call);
    Replies.flag(call.reply(), passes && call.db().deleteAndAnnounce(call.arg(1)));
  }

  private static boolean passesCondition(Call call) {
    StringValue string = call.db().readIf(call.arg(1), StringValue.TYPE);
    if (string == null && !call.db().contains(call.arg(1))) {
      return false;
    }
    if (string == null) {
      throw new ErrorReply("ERR Key should be of string type if conditions are specified");
    }
    ValueCondition condition = ValueCondition.at(call, 2);
    if (condition == null) {
      throw new ErrorReply("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
    }
    return condition.holds(string, call.arg(3));
  }

  private static KeyUse keyUseOfSet(byte[][] args) {
    if (Keywords.isAmong(args, 3, "GET")) {
      return KeyUse.READ_UPDATE;
    }
    return ValueCondition.isAmong(args, 3) ? KeyUse.UPDATE : KeyUse.OVERWRITE;
  }

  private static void set(Call call) {
    if (call.count() == 3) {
      setMany(call);
      return;
    }
    StringOptions options = new StringOptions(call, 3, StringOptions.Of.SET);
    long deadlineMillis = options.deadlineMillis(call);
    Database db = call.db();
    byte[] key = call.arg(1);
    StringValue old = options.returnsOld ? db.read(key, StringValue.TYPE) : null;
    boolean allowed =
        options.allows(db, key)
            && (options.condition == null
                || options.condition.holds(db.lookup(key, StringValue.TYPE), options.operand));
    if (allowed && !options.returnsOld) {
      call.reply().ok();
    } else {
      Replies.stringOrNull(call.reply(), old);
    }
    if (allowed) {
      store(call, key, call.arg(2), deadlineMillis);
    }
  }

  private static void setExpiring(Call call, Expiry form) {
    store(call, call.arg(1), call.arg(3), form.positiveDeadlineMillis(call, 2));
    call.reply().ok();
  }

  private static void getAndSet(Call call) {
    get(call);
    store(call, call.arg(1), call.arg(2), NO_EXPIRY);
  }

  private static void setMany(Call call) {
    requirePairs(call);
    storeAll(call);
    call.reply().ok();
  }

  private static boolean setAllIfMissing(Call call) {
    requirePairs(call);
    for (int i = 1; i < call.count(); i += 2) {
      if (call.db().contains(call.arg(i))) {
        return false;
      }
    }
    storeAll(call);
    return true;
  }

  private static void setManyExpiring(Call call) {
    long pairs = call.longArg(1, 1, INVALID_KEY_COUNT);
    if (pairs > Integer.MAX_VALUE) {
      throw new ErrorReply(INVALID_KEY_COUNT);
    }
    if (pairs * 2 > call.count() - 2) {
      throw new ErrorReply("ERR wrong number of key-value pairs");
    }
    int end = 2 + (int) pairs * 2;
    StringOptions options = new StringOptions(call, end, StringOptions.Of.MSETEX);
    long deadlineMillis = options.deadlineMillis(call);
    Database db = call.db();
    for (int i = 2; i < end; i += 2) {
      if (!options.allows(db, call.arg(i))) {
        call.reply().integer(0);
        return;
      }
    }
    for (int i = 2; i < end; i += 2) {
      db.setString(call.arg(i), call.arg(i + 1), deadlineMillis);
      if (deadlineMillis > 0) {
        db.announce(call.arg(i), Event.EXPIRE);
      }
      db.announce(call.arg(i), SET);
    }
    call.reply().integer(1);
  }

  private static void requirePairs(Call call) {
    if (call.count() % 2 == 0) {
      throw call.wrongArity();
    }
  }

  private static void storeAll(Call call) {
    for (int i = 1; i < call.count(); i += 2) {
      store(call, call.arg(i), call.arg(i + 1), NO_EXPIRY);
    }
  }

  private static void store(Call call, byte[] key, byte[] value, long deadlineMillis) {
    Database db = call.db();
    boolean expires = deadlineMillis > 0;
    if (expires && call.isInThePast(deadlineMillis) && !db.isRouted(key)) {
      db.deleteAndAnnounce(key);
      return;
    }
    db.setString(key, value, deadlineMillis);
    db.announce(key, SET);
    if (expires) {
      db.announce(key, Event.EXPIRE);
    }
  }
}
