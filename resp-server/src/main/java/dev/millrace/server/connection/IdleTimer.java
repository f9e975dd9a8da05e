package dev.millrace.server.connection;

/**
 * Tells how long a connection has moved no byte. It works from periodic samples, so that reads and
 * writes need not look at the clock.
 */
final class IdleTimer {
  private boolean active = true;
  private long lastSentBytes;
  private long sinceNanos;

  /** Starts over at the next sample. */
  void restart() {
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
