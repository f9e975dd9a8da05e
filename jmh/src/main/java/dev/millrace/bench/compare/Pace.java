package dev.millrace.bench.compare;

import java.util.Locale;

/** How jobs are added and worked. */
enum Pace {
  /** Added 1,000 at a time, and worked by as many handlers as suits the client. */
  BATCHED,
  /** Each add is awaited, and the worker holds one job at a time. */
  SINGLY;

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
