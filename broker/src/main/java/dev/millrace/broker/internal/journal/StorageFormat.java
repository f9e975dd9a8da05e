package dev.millrace.broker.internal.journal;

import dev.millrace.broker.journal.JournalException;

/**
 * The version of all that is stored: journals, snapshots, Raft logs and queues in RDB form. Each
 * version only adds to the one before, so one reader reads them all.
 */
public final class StorageFormat {
  /** The oldest that can be read. */
  public static final int FIRST = 1;

  /** The one that is written. */
  public static final int CURRENT = 2;

  private StorageFormat() {}

  public static boolean isReadable(int version) {
    return version >= FIRST && version <= CURRENT;
  }

  /**
   * Refuses data of an unknown version.
   *
   * @param holder the file or entry that has it
   */
  public static void requireReadable(int version, Object holder) {
    if (!isReadable(version)) {
      throw new JournalException(
          holder
              + " has format version "
              + version
              + ", and this Millrace reads only versions %s to %s.".formatted(FIRST, CURRENT)
              + " Run the release that wrote it, or a newer one.");
    }
  }
}
