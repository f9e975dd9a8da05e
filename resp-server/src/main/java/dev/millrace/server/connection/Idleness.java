package dev.millrace.server.connection;

/** Tells how long no byte has moved, from samples, so that traffic need not read the clock. */
final class Idleness {
  private boolean active = true;
  private long lastSentBytes;
  private long sinceNanos;

  /** Starts over at the next sample. */
  void interrupt() {
    active = true;
  }

  long sampleNanos(long nowNanos, long sentBytes) {
    if (active || sentBytes != lastSentBytes) {
      active = false;
      lastSentBytes = sentBytes;
      sinceNanos = nowNanos;
    }
    return nowNanos - sinceNanos;
  }
}
