package dev.millrace.broker.internal.handler.hash;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.types.HashValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The hash commands that take a {@code FIELDS} clause, nearly all of them about deadlines. */
final class HashExpiryCommands {
  private static final Event HEXPIRE = new Event(NotifyFlag.HASH, "hexpire");
  private static final Event HPERSIST = new Event(NotifyFlag.HASH, "hpersist");
  private static final String FIELDS = FieldOptions.FIELDS_SYNTAX;

  // What the reply says of each field.
  private static final int NO_FIELD = -2;
  private static final int NO_DEADLINE = -1;
  private static final int REFUSED = 0;
  private static final int CHANGED = 1;
  private static final int DELETED = 2;

  private HashExpiryCommands() {}

  static void declare(CommandTable.Family hashes) {
    setter(hashes, "HEXPIRE", Expiry.EX, "seconds:int", "after a number of seconds");
    setter(hashes, "HPEXPIRE", Expiry.PX, "milliseconds:int", "after a number of milliseconds");
    setter(hashes, "HEXPIREAT", Expiry.EXAT, "unix-time-seconds:time", "at a Unix time in seconds");
    setter(
        hashes,
        "HPEXPIREAT",
        Expiry.PXAT,
        "unix-time-milliseconds:time",
        "at a Unix time in milliseconds");
    getter(hashes, "HTTL", Expiry.EX, "Tells how many seconds fields have left.");
    getter(hashes, "HPTTL", Expiry.PX, "Tells how many milliseconds fields have left.");
    getter(hashes, "HEXPIRETIME", Expiry.EXAT, "Tells fields' deadlines in Unix seconds.");
    getter(hashes, "HPEXPIRETIME", Expiry.PXAT, "Tells fields' deadlines in Unix milliseconds.");
    hashes
        .add("HPERSIST", -5, HashExpiryCommands::persist)
        .syntax("key " + FIELDS)
        .summary("Takes fields' deadlines away.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
    hashes
        .add("HGETDEL", -5, HashExpiryCommands::getAndDelete)
        .syntax("key " + FIELDS)
        .summary("Reads fields and removes them.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_DELETE);
    hashes
        .add("HGETEX", -5, HashExpiryCommands::getAndExpire)
        .syntax("key [" + Expiry.SYNTAX + "|PERSIST] " + FIELDS)
        .summary("Reads fields, and sets or clears their deadlines.")
        .flags(WRITE, FAST)
        .key(KeyUse.READ_UPDATE);
    hashes
        .add("HSETEX", -6, HashExpiryCommands::setAndExpire)
        .syntax(
            "key [FNX|FXX] [" + Expiry.SYNTAX + "|KEEPTTL] FIELDS (numfields:int (field value)...)")
        .summary("Sets fields with a deadline, if none or all of them exist when so asked.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
  }

  private static void setter(
      CommandTable.Family hashes, String name, Expiry form, String amount, String when) {
    hashes
        .add(name, -6, call -> expire(call, form))
        .syntax("key " + amount + " [NX|XX|GT|LT] " + FIELDS)
        .summary("Makes fields expire " + when + ".")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
  }

  private static void getter(CommandTable.Family hashes, String name, Expiry form, String summary) {
    hashes
        .add(name, -5, call -> timeToLive(call, form))
        .syntax("key " + FIELDS)
        .summary(summary)
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
  }

  private static void expire(Call call, Expiry form) {
    checkType(call);
    FieldOptions options = FieldOptions.ofExpire(call, form);
    HashValue hash = LiveHash.write(call, options.fields, 1);
    List<byte[]> changed = new ArrayList<>();
    call.reply().array(options.fields.size());
    for (byte[] field : options.fields) {
      if (hash == null || !hash.contains(field)) {
        call.reply().integer(NO_FIELD);
      } else if (options.allowsReplacing(hash.deadlineMillis(field))) {
        applyDeadline(call, options, hash, field, changed);
        call.reply().integer(isPast(call, options) ? DELETED : CHANGED);
      } else {
        call.reply().integer(REFUSED);
      }
    }
    announceDeadlines(call, options, changed);
  }

  private static void timeToLive(Call call, Expiry form) {
    LiveHash hash = LiveHash.read(call);
    List<byte[]> fields = FieldOptions.fieldsOnly(call);
    call.reply().array(fields.size());
    for (byte[] field : fields) {
      long deadlineMillis = hash.deadlineMillis(field);
      if (!hash.contains(field)) {
        call.reply().integer(NO_FIELD);
      } else if (deadlineMillis == HashValue.NO_DEADLINE) {
        call.reply().integer(NO_DEADLINE);
      } else {
        call.reply().integer(form.expressRoundingUp(call, deadlineMillis));
      }
    }
  }

  private static void persist(Call call) {
    checkType(call);
    List<byte[]> fields = FieldOptions.fieldsOnly(call);
    HashValue hash = LiveHash.write(call, fields, 1);
    List<byte[]> changed = new ArrayList<>();
    call.reply().array(fields.size());
    for (byte[] field : fields) {
      if (hash != null && hash.persist(field)) {
        changed.add(field);
        call.reply().integer(CHANGED);
      } else {
        call.reply().integer(hash != null && hash.contains(field) ? NO_DEADLINE : NO_FIELD);
      }
    }
    HashCommands.announce(call, HPERSIST, changed);
  }

  private static void getAndDelete(Call call) {
    checkType(call);
    List<byte[]> fields = FieldOptions.fieldsOnly(call);
    HashValue hash = LiveHash.write(call, fields, 1);
    List<byte[]> removed = new ArrayList<>();
    call.reply().array(fields.size());
    for (byte[] field : fields) {
      call.reply().bulkOrNull(hash == null ? null : hash.get(field));
      if (hash != null && hash.remove(field)) {
        removed.add(field);
      }
    }
    HashCommands.announce(call, HashCommands.HDEL, removed);
  }

  private static void getAndExpire(Call call) {
    checkType(call);
    FieldOptions options = FieldOptions.ofAccess(call, false);
    HashValue hash = LiveHash.write(call, options.fields, 1);
    List<byte[]> changed = new ArrayList<>();
    call.reply().array(options.fields.size());
    for (byte[] field : options.fields) {
      byte[] value = hash == null ? null : hash.get(field);
      call.reply().bulkOrNull(value);
      if (hash != null && value != null) {
        applyDeadline(call, options, hash, field, changed);
      }
    }
    announceDeadlines(call, options, changed);
  }

  private static void setAndExpire(Call call) {
    FieldOptions options = FieldOptions.ofAccess(call, true);
    List<byte[]> pairs = options.fields;
    List<byte[]> fields = HashCommands.fieldsOf(pairs);
    HashValue existing = LiveHash.write(call, fields, 1);
    Predicate<byte[]> exists = field -> existing != null && existing.contains(field);
    if ((options.onlyNew && fields.stream().anyMatch(exists))
        || (options.onlyExisting && !fields.stream().allMatch(exists))) {
      Replies.flag(call.reply(), false);
      return;
    }
    HashValue hash = LiveHash.orCreate(call, existing);
    if (options.keepDeadline || options.hasDeadline()) {
      for (int i = 0; i < pairs.size(); i += 2) {
        hash.put(pairs.get(i), pairs.get(i + 1));
      }
    } else {
      hash.putAll(pairs);
    }
    HashCommands.announce(call, HashCommands.HSET, fields);
    List<byte[]> changed = new ArrayList<>();
    fields.forEach(field -> applyDeadline(call, options, hash, field, changed));
    announceDeadlines(call, options, changed);
    Replies.flag(call.reply(), true);
  }

  /** Redis names a wrong type before it reads the options. */
  private static void checkType(Call call) {
    call.db().lookup(call.arg(1), HashValue.TYPE);
  }

  /** Does to an existing field what the options ask, and notes it if that was a change. */
  private static void applyDeadline(
      Call call, FieldOptions options, HashValue hash, byte[] field, List<byte[]> changed) {
    if (options.hasDeadline()) {
      if (isPast(call, options)) {
        hash.remove(field);
      } else {
        hash.expireAt(field, options.deadlineMillis);
      }
      changed.add(field);
    } else if (options.persist && hash.persist(field)) {
      changed.add(field);
    }
  }

  private static void announceDeadlines(Call call, FieldOptions options, List<byte[]> changed) {
    Event event = options.persist ? HPERSIST : isPast(call, options) ? HashCommands.HDEL : HEXPIRE;
    HashCommands.announce(call, event, changed);
  }

  private static boolean isPast(Call call, FieldOptions options) {
    return options.hasDeadline() && call.isInThePast(options.deadlineMillis);
  }
}
