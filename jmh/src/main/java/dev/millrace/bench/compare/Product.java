package dev.millrace.bench.compare;

/** A server under comparison, started by the program of this name on the PATH. */
enum Product {
  MILLRACE("Millrace", "millrace-server"),
  REDIS("Redis", "redis-server"),
  VALKEY("Valkey", "valkey-server");

  final String label;
  final String program;

  Product(String label, String program) {
    this.label = label;
    this.program = program;
  }
}
