package dev.millrace.broker.internal.bullmq;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.types.HashValue;
import java.util.Arrays;

/** Recognizes BullMQ's queues, so that {@code QUEUE.LIST BULLMQ} need not scan for them. */
public final class BullMqQueues {
  // BullMQ gives each of its queues one hash whose key has this ending, and which has this field.
  private static final byte[] KEY_ENDING = Bytes.of(":meta");
  private static final byte[] FIELD = Bytes.of("opts.maxLenEvents");

  private BullMqQueues() {}

  /** Must run before the keyspace holds any hash. */
  public static void install(Keyspace keyspace) {
    keyspace.recognizeForeignQueues(BullMqQueues::isMetaHash);
  }

  private static boolean isMetaHash(byte[] key, HashValue hash) {
    int start = key.length - KEY_ENDING.length;
    return start >= 0
        && Arrays.equals(key, start, key.length, KEY_ENDING, 0, KEY_ENDING.length)
        && hash.contains(FIELD);
  }
}
