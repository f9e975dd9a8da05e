package dev.millrace.broker.internal.handler.stream;

import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.StreamId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads entry ids from arguments. A missing sequence is 0, unless the id ends a range. */
final class Ids {
  private static final int MAX_TEXT_BYTES = 127;
  private static final long MAX_TENTH = Long.divideUnsigned(StreamId.MAX_PART, 10);

  private Ids() {}

  static StreamId exact(byte[] text) {
    return required(tryExact(text));
  }

  static @Nullable StreamId tryExact(byte[] text) {
    return parse(text, 0, text.length, 0);
  }

  /** Reads them all before any is used, so that a bad one changes nothing. */
  static List<StreamId> exact(List<byte[]> texts) {
    List<StreamId> ids = new ArrayList<>(texts.size());
    for (byte[] text : texts) {
      ids.add(exact(text));
    }
    return ids;
  }

  /** Whether the text asks for the next free sequence, as {@code 5-*} does. */
  static boolean hasOpenSequence(byte[] text) {
    int dash = indexOfDash(text, 0, text.length);
    return dash == text.length - 2 && text[dash + 1] == '*';
  }

  /** The first id in the millisecond of a text that {@link #hasOpenSequence}. */
  static StreamId withOpenSequence(byte[] text) {
    return required(parse(text, 0, text.length - 2, 0));
  }

  /** An id, {@code -} or {@code +}. */
  static StreamId bound(byte[] text, long missingSequence) {
    if (is(text, '-')) {
      return StreamId.MIN;
    }
    return is(text, '+') ? StreamId.MAX : required(parse(text, 0, text.length, missingSequence));
  }

  /** The first id in a range. A leading parenthesis leaves the named one out. */
  static StreamId rangeStart(byte[] text) {
    if (!isExclusive(text)) {
      return bound(text, 0);
    }
    StreamId id = required(parse(text, 1, text.length, 0));
    if (id.equals(StreamId.MAX)) {
      throw new ErrorReply("ERR invalid start ID for the interval");
    }
    return id.next();
  }

  /** The last id in a range. A leading parenthesis leaves the named one out. */
  static StreamId rangeEnd(byte[] text) {
    if (!isExclusive(text)) {
      return bound(text, StreamId.MAX_PART);
    }
    StreamId id = required(parse(text, 1, text.length, StreamId.MAX_PART));
    if (id.equals(StreamId.MIN)) {
      throw new ErrorReply("ERR invalid end ID for the interval");
    }
    return id.previous();
  }

  static boolean is(byte[] text, char symbol) {
    return text.length == 1 && text[0] == symbol;
  }

  private static boolean isExclusive(byte[] text) {
    return text.length > 1 && text[0] == '(';
  }

  private static StreamId required(@Nullable StreamId id) {
    if (id == null) {
      throw new ErrorReply("ERR Invalid stream ID specified as stream command argument");
    }
    return id;
  }

  private static @Nullable StreamId parse(byte[] text, int from, int to, long missingSequence) {
    if (to - from > MAX_TEXT_BYTES) {
      return null;
    }
    int dash = indexOfDash(text, from, to);
    try {
      long millis = part(text, from, dash);
      return new StreamId(millis, dash == to ? missingSequence : part(text, dash + 1, to));
    } catch (NumberFormatException e) {
      return null;
    }
  }

  private static int indexOfDash(byte[] text, int from, int to) {
    int position = from;
    while (position < to && text[position] != '-') {
      position++;
    }
    return position;
  }

  /** An unsigned number. As in Redis, it may have leading blanks, a plus sign and zeros. */
  private static long part(byte[] text, int from, int to) {
    int position = from;
    while (position < to && Character.isWhitespace(text[position])) {
      position++;
    }
    position += position < to && text[position] == '+' ? 1 : 0;
    if (position == to) {
      throw new NumberFormatException();
    }
    long value = 0;
    for (; position < to; position++) {
      int digit = text[position] - '0';
      long next = value * 10 + digit;
      if (digit < 0
          || digit > 9
          || Long.compareUnsigned(value, MAX_TENTH) > 0
          || Long.compareUnsigned(next, value * 10) < 0) {
        throw new NumberFormatException();
      }
      value = next;
    }
    return value;
  }
}
