package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.DirectoryUse;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.SnapshotWriter;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Names, lists and deletes the journal's files, which all lie in one subdirectory of the data
 * directory. Segments are numbered from 1 without gaps, and snapshot <i>n</i> stands for every
 * segment before <i>n</i>.
 */
public record JournalFiles(Disk disk, Path root) {
  private static final String SEGMENT = "segment-";
  private static final String SNAPSHOT = "snapshot-";

  static JournalFiles of(Path dataDirectory, Disk disk) {
    return new JournalFiles(disk, dataDirectory.resolve(DirectoryUse.JOURNAL));
  }

  /** Finds the journal in a data directory, or makes a place for one. */
  static JournalFiles in(Path dataDirectory, Disk disk) throws IOException {
    JournalFiles files = of(dataDirectory, disk);
    if (!Files.exists(files.watermark())) {
      files.refuseMisplacedFiles();
      files.createDurably(files.root);
    }
    return files;
  }

  private void createDurably(Path directory) throws IOException {
    Path parent = directory.getParent();
    if (parent != null && !Files.isDirectory(directory)) {
      createDurably(parent);
      disk.createDirectory(directory);
    }
    // The name is forced even if it existed, since an operator or a killed broker may have made it
    // a moment ago.
    if (parent != null && Files.isReadable(parent) && Files.isWritable(parent)) {
      disk.forceDirectory(parent);
    }
  }

  boolean holdsData() throws IOException {
    return Files.isDirectory(root) && !(segmentNumbers().isEmpty() && snapshotNumbers().isEmpty());
  }

  /**
   * Refuses a journal's files that lie one level too high, since the broker would miss them and
   * start empty.
   */
  void refuseMisplacedFiles() throws IOException {
    Path dataDirectory = root.resolve("..").normalize();
    DirectoryUse.refuseClustersDirectory(dataDirectory);
    if (!holdsData() && new JournalFiles(disk, dataDirectory).holdsData()) {
      throw new JournalException(
          dataDirectory
              + " holds a journal's files, but they belong in "
              + root
              + ". Move them there, or name the directory above.");
    }
  }

  Path watermark() {
    return root.resolve("watermark");
  }

  /** Where a file is written before {@link #publishDraft} gives it its name. */
  Path draft() {
    return root.resolve("draft");
  }

  Path snapshot(long number) {
    return numbered(SNAPSHOT, number);
  }

  Path segmentDirectory(long number) {
    return numbered(SEGMENT, number);
  }

  /**
   * The file that holds a segment's records. Chronicle names it after the date, and is given a
   * clock that stands at zero.
   */
  Path segment(long number) {
    return segmentDirectory(number).resolve("19700101F.cq4");
  }

  /**
   * The file to read a segment's records from. The release that wrote format 1 did not set
   * Chronicle's epoch. If a system property changed that, the records are in a file named after
   * another day, and the usual file holds zeros.
   */
  Path storedSegment(long number) throws IOException {
    Path usual = segment(number);
    if (!Files.exists(usual)) {
      return usual;
    }
    try (Stream<Path> entries = Files.list(segmentDirectory(number))) {
      return entries
          .filter(entry -> entry.getFileName().toString().matches("\\d{8}F\\.cq4"))
          .filter(entry -> !entry.equals(usual))
          .findAny()
          .orElse(usual);
    }
  }

  /** Chronicle's locks and listing for a segment. Recovery does not need them. */
  Path segmentMetadata(long number) {
    return segmentDirectory(number).resolve("metadata.cq4t");
  }

  private Path numbered(String prefix, long number) {
    return root.resolve(String.format(Locale.ROOT, "%s%012d", prefix, number));
  }

  List<Long> segmentNumbers() throws IOException {
    return numbers(SEGMENT);
  }

  List<Long> snapshotNumbers() throws IOException {
    return numbers(SNAPSHOT);
  }

  private List<Long> numbers(String prefix) throws IOException {
    try (Stream<Path> entries = Files.list(root)) {
      return entries
          .map(entry -> entry.getFileName().toString())
          .filter(Pattern.compile(prefix + "\\d{12}").asMatchPredicate())
          .map(name -> Long.parseLong(name.substring(prefix.length())))
          .sorted()
          .toList();
    }
  }

  /** Makes an image the first snapshot of a journal that holds nothing, all or nothing. */
  void storeFirstSnapshot(StateImage image) throws IOException {
    try {
      try (Disk.OpenFile draft = disk.open(draft())) {
        draft.resize(0);
        new SnapshotWriter(draft, bytes -> {}).write(image, 0);
        draft.force();
      }
      publishDraft(snapshot(1));
    } finally {
      Cleanup.close(() -> disk.delete(draft()));
    }
  }

  /** Durably renames the draft, which the caller has forced. */
  void publishDraft(Path target) throws IOException {
    disk.rename(draft(), target);
    disk.forceDirectory(root);
  }

  void deleteSegment(long number) throws IOException {
    Path directory = segmentDirectory(number);
    if (Files.exists(directory)) {
      try (Stream<Path> entries = Files.list(directory)) {
        for (Path entry : entries.toList()) {
          disk.delete(entry);
        }
      }
      disk.delete(directory);
    }
  }

  /** Deletes what a durably published snapshot has replaced. */
  void deleteBefore(long snapshotNumber) throws IOException {
    for (long number : segmentNumbers()) {
      if (number < snapshotNumber) {
        deleteSegment(number);
      }
    }
    for (long number : snapshotNumbers()) {
      if (number < snapshotNumber) {
        disk.delete(snapshot(number));
      }
    }
  }

  /** The error for stored data that cannot be trusted. */
  JournalException damage(String finding) {
    return new JournalException(
        "The journal is damaged: "
            + finding
            + ". No data has been changed. Restore "
            + root
            + " from a backup, or save what is sound with: millrace-server --check-data "
            + root.getParent()
            + " --salvage-to NEW_DIR");
  }
}
