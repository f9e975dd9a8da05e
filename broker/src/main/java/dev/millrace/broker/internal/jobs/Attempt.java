package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a job's history: a delivery that failed, timed out or stalled. A job keeps these
 * packed, and at most so many and so much of them.
 *
 * @param number counts from 1, as a take does; a stall does not use it up
 * @param trace the error's causes and stack trace, if the worker sent them
 */
@SuppressWarnings("ArrayRecordComponent") // Attempts are never compared.
public record Attempt(
    int number,
    long startedAtMillis,
    long endedAtMillis,
    byte @Nullable [] holder,
    Ending ending,
    byte @Nullable [] reason,
    byte @Nullable [] trace) {

  private static final int MAX_COUNT = 10;
  private static final int MAX_HISTORY_BYTES = 64 << 10;
  private static final int MAX_TEXT_BYTES = 12 << 10;
  private static final int MAX_HOLDER_BYTES = 256;

  /** The delivery of an active job, as it ends now. Long texts are cut. */
  static Attempt of(
      Job active,
      long nowMillis,
      Ending ending,
      byte @Nullable [] reason,
      byte @Nullable [] trace) {
    return new Attempt(
        active.failures + 1,
        active.startedAtMillis,
        nowMillis,
        cut(active.holder, MAX_HOLDER_BYTES),
        ending,
        cut(reason, MAX_TEXT_BYTES),
        cut(trace, MAX_TEXT_BYTES));
  }

  static Attempt unpack(byte[] packed) {
    EffectReader in = new EffectReader(packed, packed.length);
    return new Attempt(
        in.getInt(),
        in.getLong(),
        in.getLong(),
        Fields.getOptional(in),
        Fields.getEnum(in, Ending.values()),
        Fields.getOptional(in),
        Fields.getOptional(in));
  }

  /**
   * Adds one, and drops the oldest that no longer fit. The very first stays, as it often tells
   * most.
   */
  static byte[][] append(byte[][] history, byte[] packed) {
    int firstKept = 1;
    long bytes = packed.length + Arrays.stream(history).mapToLong(each -> each.length).sum();
    while (firstKept < history.length
        && (history.length - firstKept + 2 > MAX_COUNT || bytes > MAX_HISTORY_BYTES)) {
      bytes -= history[firstKept++].length;
    }
    if (history.length == 0) {
      return new byte[][] {packed};
    }
    byte[][] appended = Arrays.copyOfRange(history, firstKept - 1, history.length + 1);
    appended[0] = history[0];
    appended[appended.length - 1] = packed;
    return appended;
  }

  byte[] pack() {
    EffectWriter out = new EffectWriter();
    out.putLong(number).putLong(startedAtMillis).putLong(endedAtMillis);
    Fields.putOptional(out, holder);
    out.putLong(Fields.code(ending));
    Fields.putOptional(out, reason);
    Fields.putOptional(out, trace);
    return out.toBytes();
  }

  /** If the text is UTF-8, the cut falls between two characters. */
  private static byte @Nullable [] cut(byte @Nullable [] text, int maxBytes) {
    if (text == null || text.length <= maxBytes) {
      return text;
    }
    int length = maxBytes;
    while (length > maxBytes - 3 && (text[length] & 0xC0) == 0x80) {
      length--;
    }
    return Arrays.copyOf(text, length);
  }
}
