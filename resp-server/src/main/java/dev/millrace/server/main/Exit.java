package dev.millrace.server.main;

import org.jspecify.annotations.Nullable;

/** How the process ends. */
enum Exit {
  CLEAN(0),
  FAILED(1),
  BAD_CONFIGURATION(2),
  CANNOT_LISTEN(3),
  STORAGE_UNUSABLE(4);

  final int code;

  Exit(int code) {
    this.code = code;
  }

  /** Tells the operator, on standard error. */
  Exit because(@Nullable String cause) {
    System.err.println("millrace-server: " + cause);
    return this;
  }
}
