package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code SCAN}, {@code HSCAN}, {@code SSCAN} and {@code ZSCAN} have in common. */
public final class ScanOptions {
  private static final int DEFAULT_COUNT = 10;

  public long count = DEFAULT_COUNT;
  public boolean noValues;
  public @Nullable String typeName;
  private byte @Nullable [] pattern;

  /** An option that only one of the commands has. */
  public enum Extra {
    NONE,
    TYPE,
    NOVALUES
  }

  /** Reads the options after the cursor. */
  public ScanOptions(Call call, int cursorPosition, Extra extra) {
    for (int i = cursorPosition + 1; i < call.count(); i++) {
      if (call.is(i, "COUNT", 1)) {
        count = call.longArg(++i);
        if (count < 1) {
          throw ErrorReply.syntax();
        }
      } else if (call.is(i, "MATCH", 1)) {
        pattern = Glob.isLoneStar(call.arg(++i)) ? null : call.arg(i);
      } else if (call.is(i, "TYPE", 1) && extra == Extra.TYPE) {
        typeName = call.text(++i);
      } else if (call.is(i, "NOVALUES")) {
        if (extra != Extra.NOVALUES) {
          throw new ErrorReply("ERR NOVALUES option can only be used in HSCAN");
        }
        noValues = true;
      } else {
        throw ErrorReply.syntax();
      }
    }
  }

  /** Reads a cursor: any unsigned 64-bit number. */
  public static long cursor(Call call, int position) {
    try {
      return Long.parseUnsignedLong(call.text(position).stripLeading());
    } catch (NumberFormatException e) {
      throw new ErrorReply("ERR invalid cursor");
    }
  }

  /** Replies with the next cursor and what was found. */
  public static void reply(Call call, long cursor, List<byte[]> found) {
    beginReply(call, cursor);
    call.reply().bulks(found);
  }

  /** Writes the start of the reply. The caller must then write an array of what was found. */
  public static void beginReply(Call call, long cursor) {
    call.reply().array(2);
    call.reply().bulk(Longs.format(cursor));
  }

  public boolean matchesAll() {
    return pattern == null;
  }

  public boolean matches(byte[] name) {
    return pattern == null || Glob.matches(pattern, name);
  }
}
