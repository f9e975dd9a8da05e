package dev.millrace.bench.compare;

import dev.millrace.bench.compare.SweepCase.Pick;
import java.io.IOException;
import java.util.List;

/** One way to reach one product with the cases of a sweep. */
interface Lane {
  /** Work that is ready to be timed. */
  @FunctionalInterface
  interface Batch {
    void run() throws IOException;
  }

  /** Comes before the batches of a case. */
  void begin(SweepCase sweepCase) throws IOException;

  Batch prepare(SweepCase sweepCase, List<Pick> picks);

  /** The CPU time that the product has used so far. */
  long cpuNanos() throws IOException;

  /** The CPU time that its JIT compiler has used so far, if it has one. */
  long compilerNanos() throws IOException;

  /** A lane that also fills and inspects its product's data. */
  interface Direct extends Lane {
    Batch prepare(List<String[]> commands);

    /** The reply, with one character for each byte. */
    String call(String... words) throws IOException;
  }
}
