package dev.millrace.cluster.transfer;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The calls of an import, in the order in which the leader of each shard gets them. Each may be
 * sent twice. An error that begins with {@code ERR} is final, and any other may pass.
 */
public final class ImportCalls {
  /** Answered with an {@link Inspection}. */
  public static final String INSPECT = "import-inspect";

  /** Closes the shard to clients for a {@link Run}. Answered with an {@link Inspection}. */
  public static final String CLOSE = "import-close";

  /** Has a chunk of keys. Answered with the quoted name of one that exists, or with nothing. */
  public static final String FIND = "import-find";

  /**
   * Has the run's id and a chunk, whose items are each a number and a record. Answered with the
   * number of the last record that is committed.
   */
  public static final String RECORDS = "import-records";

  /** Has the source of a function library. */
  public static final String LIBRARY = "import-library";

  /** Has the run's id, and says that every shard has all of the file. */
  public static final String COMPLETE = "import-complete";

  /** Has the cluster's {@link Routes}, and opens the shard to clients if it is complete. */
  public static final String OPEN = "import-open";

  /** Opens the shard to clients without the rest of the file. */
  public static final String ABORT = "import-abort";

  /** How far an import has come on a shard. */
  public enum Phase {
    /** No key has been changed. */
    CLOSED,
    WRITING,
    COMPLETE
  }

  /**
   * One run of the command. A later run takes over from it.
   *
   * @param contents tells what is being imported from anything else
   * @param merges whether the cluster may have had keys before
   */
  public record Run(String id, String contents, boolean merges) {}

  /** An import that has not ended. */
  public record Progress(Run run, Phase phase) {}

  /**
   * What the leader of a shard says of itself.
   *
   * @param moving whether it takes part in a slot move
   * @param closedSlots the bitmap of the slots that an import has closed
   * @param heapRoomBytes how much more it may hold of what cannot move to disk
   * @param spills whether any data moves to disk
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Inspection(
      long keys,
      boolean moving,
      @Nullable Progress progress,
      byte[] closedSlots,
      Map<String, String> libraries,
      long heapRoomBytes,
      boolean spills,
      long maxRecordBytes) {}

  private ImportCalls() {}
}
