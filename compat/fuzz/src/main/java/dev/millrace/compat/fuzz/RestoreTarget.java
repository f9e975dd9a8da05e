package dev.millrace.compat.fuzz;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.time.ManualClock;
import java.time.Instant;
import java.util.Arrays;

/** A payload is refused as bad, or gives a value that can be dumped and restored again. */
public final class RestoreTarget {
  /** An input is a payload without its checksum. Zeros there mean that none was taken. */
  static final int CHECKSUM_BYTES = 8;

  private static final Broker BROKER =
      Broker.builder().clock(new ManualClock(Instant.EPOCH)).seed(1).build();

  private RestoreTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    try {
      restore(Arrays.copyOf(input, input.length + CHECKSUM_BYTES));
    } catch (BrokerException e) {
      if (String.valueOf(e.getMessage()).matches("(?s)ERR (Bad data format|DUMP payload).*")) {
        return;
      }
      throw e;
    }
    if (BROKER.call("EXISTS", "key").asLong() == 1) {
      restore(BROKER.call("DUMP", "key").asBytes());
    }
  }

  private static void restore(byte[] payload) {
    BROKER.call("RESTORE", "key", 0, payload, "REPLACE");
  }
}
