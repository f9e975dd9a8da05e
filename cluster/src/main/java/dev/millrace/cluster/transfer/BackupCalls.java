package dev.millrace.cluster.transfer;

import java.util.Map;

/**
 * The calls of a backup, in the order in which the leader of each shard gets them. Each has the
 * backup's id, and all go to the same replica.
 */
public final class BackupCalls {
  /** Stops the forwarding of routed jobs, so that none is seen on both shards or on neither. */
  public static final String HOLD = "backup-hold";

  /** Answered with an {@link Image}, once all that it has is committed. */
  public static final String FREEZE = "backup-freeze";

  /** Ends the hold once all shards are frozen. It is refused if the hold has run out before. */
  public static final String RESUME = "backup-resume";

  /** It is repeated to keep the image while other shards are read. */
  public static final String KEEP = "backup-keep";

  /** Answered with the next piece of the image, or at its end with nothing. */
  public static final String READ = "backup-read";

  /**
   * Gives up the hold and the image. Answered with the number of keys in an image that was read.
   */
  public static final String END = "backup-end";

  /**
   * A shard's data at one moment.
   *
   * @param slots the bitmap of the slots whose keys it has
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Image(byte[] slots, Map<String, String> libraries) {}

  private BackupCalls() {}
}
