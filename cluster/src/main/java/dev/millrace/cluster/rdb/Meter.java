package dev.millrace.cluster.rdb;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Reports the progress of a long piece of work, at its start and then once a second. */
final class Meter {
  private static final long GAP_NANOS = SECONDS.toNanos(1);
  private static final double MEGABYTE = 1 << 20;

  private final Consumer<String> out;
  private long shownNanos = System.nanoTime() - GAP_NANOS;

  Meter(Consumer<String> out) {
    this.out = out;
  }

  static String megabytes(long bytes) {
    return String.format(Locale.ROOT, "%.1f MB", bytes / MEGABYTE);
  }

  void show(Supplier<String> line) {
    if (System.nanoTime() - shownNanos >= GAP_NANOS) {
      shownNanos = System.nanoTime();
      out.accept(line.get());
    }
  }
}
