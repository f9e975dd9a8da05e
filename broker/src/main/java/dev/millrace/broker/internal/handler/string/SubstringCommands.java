package dev.millrace.broker.internal.handler.string;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;

/** Reading and changing parts of strings. */
public final class SubstringCommands {
  private static final Event APPEND = new Event(NotifyFlag.STRING, "append");
  private static final Event SETRANGE = new Event(NotifyFlag.STRING, "setrange");

  /** An argument of this size becomes a new key's string as it is, with no copy. */
  private static final int MIN_ADOPTED_BYTES = 4096;

  private SubstringCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family strings = engine.commands().family(Group.STRING);
    strings
        .add("STRLEN", 2, SubstringCommands::length)
        .syntax("key")
        .summary("Counts the bytes of a string.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    strings
        .add("GETRANGE", 4, SubstringCommands::getRange)
        .syntax("key start:int end:int")
        .summary("Reads the bytes between two positions, both included.")
        .flags(READONLY)
        .key(KeyUse.READ);
    strings
        .add("SUBSTR", 4, SubstringCommands::getRange)
        .syntax("key start:int end:int")
        .summary("The old name of GETRANGE.")
        .flags(READONLY)
        .key(KeyUse.READ);
    strings
        .add("APPEND", 3, SubstringCommands::append)
        .syntax("key value")
        .summary("Adds bytes to the end of a string, and gives its new length.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT);
    strings
        .add("SETRANGE", 4, SubstringCommands::setRange)
        .syntax("key offset:int value")
        .summary("Overwrites a string from a position on, filling any gap with zero bytes.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.UPDATE);
    strings
        .add("LCS", -3, CommonSubsequence::handle)
        .syntax("key1:key key2:key [LEN] [IDX] [MINMATCHLEN min-match-len:int] [WITHMATCHLEN]")
        .summary("Finds the longest run of bytes that two strings share in order, gaps allowed.")
        .flags(READONLY)
        .keys(new KeySpec.Range(1, 2, 1, KeyUse.READ));
  }

  private static void length(Call call) {
    call.reply().integer(call.db().stringLength(call.arg(1)));
  }

  private static void getRange(Call call) {
    long start = call.longArg(2);
    long end = call.longArg(3);
    StringValue value = call.db().read(call.arg(1), StringValue.TYPE);
    if (value == null || (start < 0 && end < start)) {
      call.reply().bulk(Bytes.EMPTY);
      return;
    }
    int length = value.length();
    long first = Math.min(start < 0 ? Math.max(length + start, 0) : start, length);
    long last = Math.min(end < 0 ? Math.max(length + end, 0) : end, length - 1L);
    value.writeTo(call.reply(), (int) first, (int) Math.max(last - first + 1, 0));
  }

  private static void append(Call call) {
    StringValue value = call.db().lookup(call.arg(1), StringValue.TYPE);
    write(call, value == null ? 0 : value.length(), call.arg(2), APPEND);
  }

  private static void setRange(Call call) {
    long offset = call.longArg(2);
    if (offset < 0) {
      throw new ErrorReply("ERR offset is out of range");
    }
    StringValue value = call.db().lookup(call.arg(1), StringValue.TYPE);
    if (call.arg(3).length == 0) {
      call.reply().integer(value == null ? 0 : value.length());
    } else {
      write(call, offset, call.arg(3), SETRANGE);
    }
  }

  private static void write(Call call, long offset, byte[] bytes, Event event) {
    if (offset > maxStringBytes(call) - bytes.length) {
      throw new ErrorReply("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
    }
    int length = bytes.length;
    if (offset == 0 && length >= MIN_ADOPTED_BYTES && !call.db().contains(call.arg(1))) {
      checkRoom(call, 0, length);
      call.db().setString(call.arg(1), bytes, Database.NO_EXPIRY);
    } else {
      StringValue value = writable(call, (int) offset + length);
      value.writeAt((int) offset, bytes);
      length = value.length();
    }
    call.db().announce(call.arg(1), event);
    call.reply().integer(length);
  }

  /**
   * Takes or creates the string at the first key, with room for this many bytes. A short command
   * can ask for more than the heap holds, and must then leave everything as it was.
   */
  public static StringValue writable(Call call, int bytes) {
    StringValue existing = call.db().lookup(call.arg(1), StringValue.TYPE);
    if (existing == null || !existing.isReserved(bytes)) {
      checkRoom(call, existing == null ? 0 : existing.length(), bytes);
    }
    StringValue value = call.db().writeOrCreate(call.arg(1), StringValue.TYPE);
    try {
      value.reserve(bytes);
      return value;
    } catch (OutOfMemoryError e) {
      // The heap can run out despite the check, because an embedded broker does not know how much
      // of it the application uses.
      if (existing == null) {
        call.db().deleteAndAnnounce(call.arg(1));
      }
      throw noRoom(bytes);
    }
  }

  /** Snapshots, replay and replies each copy a string whole, so it may not outgrow an argument. */
  private static void checkRoom(Call call, int length, int bytes) {
    if (bytes > length && bytes > call.memory().heap().inputBytes()) {
      throw noRoom(bytes);
    }
    new Scratch(call).countBytes(Math.max(length, bytes) * 5L / 4);
  }

  private static ErrorReply noRoom(int bytes) {
    return new ErrorReply("OOM the Java heap has no room for a string of " + bytes + " bytes");
  }

  public static long maxStringBytes(Call call) {
    return Math.min(call.settings().maxBulkBytes(), Integer.MAX_VALUE - 8);
  }
}
