package dev.millrace.broker.internal.handler.string;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.common.Keywords;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The compare-and-set keywords of {@code SET} and {@code DELEX}. */
enum ValueCondition {
  IFEQ(true, false),
  IFNE(false, false),
  IFDEQ(true, true),
  IFDNE(false, true);

  static final String SYNTAX = "IFEQ value|IFNE value|IFDEQ digest|IFDNE digest";

  private static final ValueCondition[] ALL = values();
  private static final int DIGEST_LENGTH = 16;

  private final boolean wantsMatch;
  private final boolean byDigest;

  ValueCondition(boolean wantsMatch, boolean byDigest) {
    this.wantsMatch = wantsMatch;
    this.byDigest = byDigest;
  }

  /** Whether the options that start at {@code first} may hold a condition. */
  static boolean isAmong(byte[][] args, int first) {
    return args.length > first + 1
        && Arrays.stream(ALL)
            .anyMatch(condition -> Keywords.isAmong(args, first, condition.name()));
  }

  /** The condition whose keyword stands at this position, with an operand after it. */
  static @Nullable ValueCondition at(Call call, int position) {
    for (ValueCondition condition : ALL) {
      if (call.is(position, condition.name(), 1)) {
        return condition;
      }
    }
    return null;
  }

  /** The 64-bit XXH3 hash in hexadecimal. */
  static String digest(StringValue value) {
    long hash = Hashing.xxh3_64().hashBytesToLong(value.array(), value.offset(), value.length());
    return HexFormat.of().toHexDigits(hash);
  }

  boolean holds(@Nullable StringValue value, byte[] operand) {
    if (value == null) {
      return !wantsMatch;
    }
    if (!byDigest) {
      return value.contentEquals(operand) == wantsMatch;
    }
    if (operand.length != DIGEST_LENGTH) {
      throw new ErrorReply("ERR must be exactly 16 hexadecimal characters");
    }
    return digest(value).equalsIgnoreCase(Bytes.text(operand)) == wantsMatch;
  }
}
