package dev.millrace.cluster.ratis;

import org.apache.ratis.server.storage.RaftStorageDirectory;
import org.apache.ratis.statemachine.SnapshotRetentionPolicy;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;

/**
 * A directory of snapshots from which only their writer deletes.
 *
 * <p>Ratis cleans the directory after nearly every entry, because a shard never takes the snapshot
 * that Ratis asks for. That would race with the writer, which replaces the whole directory. This
 * class can go when Ratis cleans up only after a snapshot that it has asked for was taken.
 */
public final class SnapshotStorage extends SimpleStateMachineStorage {
  /** The directory, in a group's own, to which a snapshot is written until it counts. */
  public static final String DRAFT = "draft";

  /** How the directory's name starts while a new one takes its place. */
  public static final String ASIDE = RaftStorageDirectory.STATE_MACHINE_DIR_NAME + ".tmp";

  @Override
  public void cleanupOldSnapshots(SnapshotRetentionPolicy policy) {}
}
