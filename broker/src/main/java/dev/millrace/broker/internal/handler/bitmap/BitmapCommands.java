package dev.millrace.broker.internal.handler.bitmap;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.string.SubstringCommands;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.Bitmap;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.List;

/** Commands that treat a string as a row of bits. */
public final class BitmapCommands {
  static final Event SETBIT = new Event(NotifyFlag.STRING, "setbit");

  private static final Event STORED = new Event(NotifyFlag.STRING, "set");
  private static final int MIN_REUSED_BYTES = 4096;
  private static final String BAD_OFFSET = "ERR bit offset is not an integer or out of range";
  private static final String BAD_BIT = "ERR bit is not an integer or out of range";
  private static final String FIELD = "encoding offset:int";

  private BitmapCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family bitmaps = engine.commands().family(Group.BITMAP);
    bitmaps
        .add("SETBIT", 4, BitmapCommands::set)
        .syntax("key offset:int value:int")
        .summary("Sets or clears one bit of a string, and gives its old value.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.READ_UPDATE);
    bitmaps
        .add("GETBIT", 3, BitmapCommands::get)
        .syntax("key offset:int")
        .summary("Reads one bit of a string.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    bitmaps
        .add("BITCOUNT", -2, BitmapCommands::count)
        .syntax("key [start:int end:int [BYTE|BIT]]")
        .summary("Counts the bits that are set.")
        .flags(READONLY)
        .key(KeyUse.READ);
    bitmaps
        .add("BITPOS", -3, BitmapCommands::find)
        .syntax("key bit:int [start:int [end:int [BYTE|BIT]]]")
        .summary("Finds the first bit that is set, or the first that is clear.")
        .flags(READONLY)
        .key(KeyUse.READ);
    bitmaps
        .add("BITOP", -4, BitmapCommands::combine)
        .syntax("(AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE) destkey:key key...")
        .summary("Combines strings bit by bit, and stores the result.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(2, KeyUse.OVERWRITE), KeySpec.from(3, KeyUse.READ));
    bitmaps
        .add("BITFIELD", -2, BitFields::handle)
        .syntax(
            ("key [GET " + FIELD + "|[OVERFLOW (WRAP|SAT|FAIL)]")
                + (" (SET " + FIELD + " value:int|INCRBY " + FIELD + " increment:int)]..."))
        .summary("Reads, sets and adds to integers of any width inside a string.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.READ_UPDATE)
        .keyUseByCall(BitFields::keyUse);
    bitmaps
        .add("BITFIELD_RO", -2, BitFields::handle)
        .syntax("key [GET " + FIELD + "]...")
        .summary("Reads integers of any width inside a string.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
  }

  /** Reads a bit's position from an argument that counts steps of {@code stepBits}. */
  static long position(Call call, byte[] digits, int start, int stepBits) {
    long steps = Longs.parse(digits, start, digits.length - start, BAD_OFFSET);
    // A bit field may end up to 8 bytes after its position, and the string must still fit in an
    // array.
    long limitBytes = Math.min(SubstringCommands.maxStringBytes(call), Integer.MAX_VALUE - 32);
    if (steps < 0 || steps > (limitBytes * Byte.SIZE - 1) / stepBits) {
      throw new ErrorReply(BAD_OFFSET);
    }
    return steps * stepBits;
  }

  /** The string at a key, which is empty if it is missing. */
  static StringValue readOrEmpty(Call call, byte[] key) {
    StringValue string = call.db().read(key, StringValue.TYPE);
    return string == null ? new StringValue(Bytes.EMPTY) : string;
  }

  private static void set(Call call) {
    long position = position(call, call.arg(2), 0, 1);
    long bit = call.longArg(3, 0, BAD_BIT);
    if (bit > 1) {
      throw new ErrorReply(BAD_BIT);
    }
    Bitmap bitmap = new Bitmap(SubstringCommands.writable(call, Bitmap.bytesFor(position + 1)));
    long old = bitmap.get(position, 1);
    if (bitmap.set(position, 1, bit)) {
      call.db().announce(call.arg(1), SETBIT);
    }
    call.reply().integer(old);
  }

  private static void get(Call call) {
    long position = position(call, call.arg(2), 0, 1);
    call.reply().integer(new Bitmap(readOrEmpty(call, call.arg(1))).get(position, 1));
  }

  private static void count(Call call) {
    if (call.count() == 3 || call.count() > 5) {
      throw ErrorReply.syntax();
    }
    long start = call.count() > 2 ? call.longArg(2) : 0;
    long end = call.count() > 3 ? call.longArg(3) : Long.MAX_VALUE;
    int unitBits = unitBits(call, 4);
    StringValue string = readOrEmpty(call, call.arg(1));
    Span span = Span.of(start, end, unitBits, string);
    boolean backwards = start < 0 && end < start;
    call.reply().integer(backwards ? 0 : new Bitmap(string).count(span.from, span.to));
  }

  private static void find(Call call) {
    long bit = call.longArg(2);
    if (bit != 0 && bit != 1) {
      throw new ErrorReply("ERR The bit argument must be 1 or 0.");
    }
    if (call.count() > 6) {
      throw ErrorReply.syntax();
    }
    long start = call.count() > 3 ? call.longArg(3) : 0;
    int unitBits = unitBits(call, 5);
    boolean hasEnd = call.count() > 4;
    long end = hasEnd ? call.longArg(4) : Long.MAX_VALUE;
    StringValue string = call.db().read(call.arg(1), StringValue.TYPE);
    if (string == null) {
      call.reply().integer(bit == 0 ? 0 : Bitmap.NOT_FOUND);
      return;
    }
    Span span = Span.of(start, end, unitBits, string);
    long found = new Bitmap(string).find(bit == 1, span.from, span.to);
    boolean findsPadding = found == Bitmap.NOT_FOUND && bit == 0 && !hasEnd && span.from < span.to;
    call.reply().integer(findsPadding ? span.to : found);
  }

  private static void combine(Call call) {
    BitOperator operator = call.keyword(1, BitOperator.values());
    if (operator == null) {
      throw ErrorReply.syntax();
    }
    operator.checkSourceCount(call.count() - 3);
    List<StringValue> sources = new ArrayList<>();
    Scratch scratch = new Scratch(call);
    int length = 0;
    for (byte[] key : call.argsFrom(3)) {
      // A source that is on disk stays loaded until the command ends.
      Value stored = call.db().lookup(key);
      scratch.countBytes(
          stored != null && stored.type().equals(StringValue.TYPE) ? stored.diskBytes() : 0);
      StringValue source = readOrEmpty(call, key);
      sources.add(source);
      length = Math.max(length, source.length());
    }
    // Both the result and its journal record take this length.
    scratch.countBytes(2L * length);
    store(call, operator, sources, length);
    call.reply().integer(length);
  }

  private static void store(
      Call call, BitOperator operator, List<StringValue> sources, int length) {
    Database db = call.db();
    byte[] key = call.arg(2);
    if (length == 0) {
      db.deleteAndAnnounce(key);
      return;
    }
    if (length >= MIN_REUSED_BYTES
        && db.lookup(key) instanceof StringValue old
        && old.length() == length
        && !sources.contains(old)) {
      // The destination's array is reused, because allocating a new one costs more than the
      // operation itself.
      db.writeOrCreate(key, StringValue.TYPE)
          .rewrite(spare -> operator.apply(sources, length, spare));
      if (db.expiresAtMillis(key) != Database.NO_EXPIRY) {
        db.expireAt(key, Database.NO_EXPIRY);
      }
      db.announceOverwrite(key, StringValue.TYPE, StringValue.TYPE);
    } else {
      db.setString(key, operator.apply(sources, length, Bytes.EMPTY), Database.NO_EXPIRY);
    }
    db.announce(key, STORED);
  }

  private static int unitBits(Call call, int position) {
    if (position >= call.count() || call.is(position, "BYTE")) {
      return Byte.SIZE;
    }
    if (call.is(position, "BIT")) {
      return 1;
    }
    throw ErrorReply.syntax();
  }

  /** The bits from {@code from} up to but without {@code to}. */
  private record Span(long from, long to) {
    /** Negative indexes count from the end, and an end before the string means its first unit. */
    static Span of(long start, long end, int unitBits, StringValue string) {
      long units = (long) string.length() * Byte.SIZE / unitBits;
      long first = Math.min(start < 0 ? Math.max(units + start, 0) : start, units);
      long last = Math.min(end < 0 ? Math.max(units + end, 0) : end, units - 1);
      return new Span(first * unitBits, (last + 1) * unitBits);
    }
  }
}
