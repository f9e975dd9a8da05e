package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Arrays;
import java.util.List;

/** One command of a primary's stream. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record PrimaryCommand(byte[][] args) {
  private static final int MAX_SHOWN_BYTES = 200;

  boolean is(String name) {
    return Bytes.spell(args[0], name);
  }

  long heapBytes() {
    long bytes = 0;
    for (byte[] arg : args) {
      bytes += PrimaryInput.ARGUMENT_BYTES + arg.length;
    }
    return bytes;
  }

  /** Names a command, and the key that comes after its name here. */
  static String describe(List<byte[]> args) {
    if (args.isEmpty()) {
      return "a command";
    }
    return show(args.get(0)) + (args.size() < 2 ? "" : " on key " + show(args.get(1)));
  }

  static String show(byte[] word) {
    return Bytes.quote(Arrays.copyOf(word, Math.min(word.length, MAX_SHOWN_BYTES)));
  }
}
