package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;

/**
 * The arguments that {@code LMPOP}, {@code ZMPOP} and their blocking forms share.
 *
 * @param fromFirst whether the first of the two directions was named
 */
public record MultiPop(List<byte[]> keys, boolean fromFirst, long count) {
  /** Reads {@code numkeys key... first|second [COUNT count]}. Read any timeout after this. */
  public static MultiPop parse(Call call, int numkeysPosition, String first, String second) {
    long keyCount = keyCount(call, numkeysPosition);
    if (keyCount >= call.count() - numkeysPosition - 1) {
      throw ErrorReply.syntax();
    }
    int direction = numkeysPosition + 1 + (int) keyCount;
    boolean fromFirst = call.is(direction, first);
    if (!fromFirst && !call.is(direction, second)) {
      throw ErrorReply.syntax();
    }
    int next = direction + 1;
    long count = 1;
    if (call.is(next, "COUNT", 1)) {
      count = call.longArg(next + 1, 1, "ERR count should be greater than 0");
      next += 2;
    }
    if (next < call.count()) {
      throw ErrorReply.syntax();
    }
    return new MultiPop(call.args(numkeysPosition + 1, direction), fromFirst, count);
  }

  public static long keyCount(Call call, int position) {
    return call.longArg(position, 1, "ERR numkeys should be greater than 0");
  }

  /** Reads the count of a plain pop, such as {@code LPOP key count}. */
  public static long popCount(Call call, int position) {
    return call.longArg(position, 0, "ERR value is out of range, must be positive");
  }
}
