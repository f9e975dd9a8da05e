package dev.millrace.bench.compare;

/** One measurement from one run. */
record Figure(String label, String unit, boolean higherIsBetter, double value) {
  static Figure rate(String label, double perSecond) {
    return new Figure(label, "k/s", true, perSecond / 1000);
  }

  static Figure cost(String label, String unit, double value) {
    return new Figure(label, unit, false, value);
  }
}
