package dev.millrace.broker.internal.handler.stream;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.common.Timeouts;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;

/** The arguments of {@code XREAD} and {@code XREADGROUP}. */
final class ReadOptions {
  private static final long NOT_GIVEN = -1;

  long limit = Long.MAX_VALUE;
  long timeoutMillis = NOT_GIVEN;
  long claimIdleMillis = NOT_GIVEN;
  boolean awaitAck = true;
  byte[] group = Bytes.EMPTY;
  byte[] consumer = Bytes.EMPTY;
  final List<byte[]> keys;

  /** The position of the first stream's id. */
  final int firstId;

  private final Call call;
  private final boolean forGroup;
  private boolean hasGroup;

  ReadOptions(Call call, boolean forGroup) {
    this.call = call;
    this.forGroup = forGroup;
    int position = 1;
    while (!call.is(position, "STREAMS", 1)) {
      position += readOption(position);
    }
    int rest = call.count() - position - 1;
    if (rest % 2 != 0) {
      throw new ErrorReply(
          "ERR Unbalanced '"
              + call.spec().name()
              + "' list of streams: for each stream key an ID"
              + (forGroup ? " or '>'" : ", '+', or '$'")
              + " must be specified.");
    }
    if (forGroup && !hasGroup) {
      throw new ErrorReply("ERR Missing GROUP option for XREADGROUP");
    }
    firstId = call.count() - rest / 2;
    keys = call.args(position + 1, firstId);
  }

  boolean blocks() {
    return timeoutMillis != NOT_GIVEN;
  }

  boolean claims() {
    return claimIdleMillis != NOT_GIVEN;
  }

  void stopClaiming() {
    claimIdleMillis = NOT_GIVEN;
  }

  /** Reads one option, and says how many arguments it took. */
  private int readOption(int position) {
    if (call.is(position, "BLOCK", 1)) {
      timeoutMillis = Timeouts.fromMillis(call, position + 1);
    } else if (call.is(position, "COUNT", 1)) {
      limit = Streams.limitOrAll(call.longArg(position + 1));
    } else if (isGroupOption(position, "CLAIM", 1)) {
      claimIdleMillis =
          Longs.parse(
              call.arg(position + 1), "ERR min-idle-time is not an integer or out of range");
      if (claimIdleMillis < 0) {
        throw new ErrorReply("ERR min-idle-time must be a positive integer");
      }
    } else if (isGroupOption(position, "GROUP", 2)) {
      hasGroup = true;
      group = call.arg(position + 1);
      consumer = call.arg(position + 2);
      return 3;
    } else if (isGroupOption(position, "NOACK", 0)) {
      awaitAck = false;
      return 1;
    } else {
      throw ErrorReply.syntax();
    }
    return 2;
  }

  private boolean isGroupOption(int position, String option, int values) {
    boolean found = call.is(position, option, values);
    if (found && !forGroup) {
      throw new ErrorReply(
          "ERR The "
              + option
              + " option is only supported by XREADGROUP. You called XREAD instead.");
    }
    return found;
  }
}
