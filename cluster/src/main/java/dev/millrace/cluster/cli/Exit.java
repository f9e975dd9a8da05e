package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.server.config.ConfigException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.InvalidPathException;
import java.util.concurrent.TimeoutException;

/** How the program ends. */
enum Exit {
  OK(0, "Success, or a clean stop."),
  FAILED(1, "An unexpected error, such as the death of a vital thread."),
  BAD_INPUT(2, "Bad arguments, settings, key file or file to import."),
  CANNOT_LISTEN(3, "A port is in use, or an address is not this machine's."),
  STORAGE_UNUSABLE(
      4,
      "The directory is locked, damaged, unwritable or a single broker's, or a backup cannot be written."),
  UNREACHABLE(5, "A node or a majority did not answer, or has another key."),
  REFUSED(6, "The cluster's state does not allow the change."),
  TIMED_OUT(7, "The change was not complete in time. It goes on."),
  UNHEALTHY(8, "The status is degraded, down or importing.");

  final int code;
  final String meaning;

  Exit(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }

  static Exit of(Exception failure) {
    if (failure instanceof SettingException
        || failure instanceof ConfigException
        || failure instanceof InvalidPathException) {
      return BAD_INPUT;
    }
    if (failure instanceof JournalException) {
      return STORAGE_UNUSABLE;
    }
    if (failure instanceof UncheckedIOException) {
      return CANNOT_LISTEN;
    }
    if (failure instanceof RefusedChange) {
      return REFUSED;
    }
    if (failure instanceof TimeoutException) {
      return TIMED_OUT;
    }
    return failure instanceof IOException ? UNREACHABLE : FAILED;
  }
}
