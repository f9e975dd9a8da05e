package dev.millrace.cluster.ratis;

import java.io.IOException;
import org.apache.ratis.statemachine.SnapshotRetentionPolicy;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;

/**
 * A directory of snapshots from which only their writer deletes.
 *
 * <p>Ratis cleans the directory after nearly every entry, because a shard never takes the snapshot
 * that Ratis asks for. That could delete the checksum of a snapshot that is about to be moved into
 * place. This class can go when Ratis cleans up only after a snapshot that it has asked for was
 * taken.
 */
public final class SnapshotStorage extends SimpleStateMachineStorage {
  /** The file in a group's directory to which a snapshot is written until it counts. */
  public static final String DRAFT = "draft";

  /** Does nothing. The writer calls {@link #keepOnlyTheNewest} instead. */
  @Override
  public void cleanupOldSnapshots(SnapshotRetentionPolicy policy) {}

  public void keepOnlyTheNewest() throws IOException {
    super.cleanupOldSnapshots(
        new SnapshotRetentionPolicy() {
          @Override
          public int getNumSnapshotsRetained() {
            return 1;
          }
        });
  }
}
