package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** The last bytes of a program's output. Any thread may call. */
final class OutputTail {
  static final int MAX_BYTES = 4096;

  private byte[] kept = {};

  synchronized void append(byte[] bytes) {
    int fresh = Math.min(bytes.length, MAX_BYTES);
    int old = Math.min(kept.length, MAX_BYTES - fresh);
    kept = Arrays.copyOfRange(kept, kept.length - old, kept.length + fresh);
    System.arraycopy(bytes, bytes.length - fresh, kept, old, fresh);
  }

  synchronized String text() {
    return new String(kept, UTF_8);
  }
}
