package dev.millrace.bench.compare;

import java.util.List;
import java.util.Locale;

/** A level of durability. Every product gets the same flags for it. */
enum Storage {
  MEMORY,
  EVERYSEC,
  ALWAYS;

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  List<String> flags() {
    return this == MEMORY
        ? List.of("--save", "", "--appendonly", "no")
        : List.of("--save", "", "--appendonly", "yes", "--appendfsync", label());
  }
}
