package dev.millrace.broker.internal.journal.chronicle;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Releases resources where a failure to do so loses no data and must not hide another error. */
public final class Cleanup {
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private Cleanup() {}

  static void close(@Nullable Closeable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not release a journal file: {}", e.toString());
    }
  }
}
