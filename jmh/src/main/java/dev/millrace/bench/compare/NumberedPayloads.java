package dev.millrace.bench.compare;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** Payloads that do not compress, each of which begins with its number. */
final class NumberedPayloads {
  /** Far more than a block or a batch, so that none of those holds the same bytes twice. */
  private static final int NOISE_BYTES = 32 << 20;

  final int count;

  private final int bytes;
  private final byte[] noise;

  NumberedPayloads(int count, int bytes) {
    this.count = count;
    this.bytes = bytes;
    noise = new byte[NOISE_BYTES + bytes];
    new Random(1).nextBytes(noise);
  }

  byte[] get(int number) {
    byte[] payload = Arrays.copyOfRange(noise, startOf(number), startOf(number) + bytes);
    ByteBuffer.wrap(payload).putInt(number);
    return payload;
  }

  /** Whether this is the whole payload of that number. */
  boolean matches(int number, byte[] payload) {
    int start = startOf(number);
    return ByteBuffer.wrap(payload).getInt() == number
        && Arrays.equals(
            payload, Integer.BYTES, payload.length, noise, start + Integer.BYTES, start + bytes);
  }

  private int startOf(int number) {
    return (int) ((long) number * bytes % NOISE_BYTES);
  }
}
