package dev.millrace.cluster.ratis;

import java.io.IOException;
import org.apache.ratis.statemachine.SnapshotRetentionPolicy;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;

/** A directory of snapshots that only their writer clears. */
public final class SnapshotStorage extends SimpleStateMachineStorage {
  /** The file in a group's directory to which a snapshot is written until it counts. */
  public static final String DRAFT = "draft";

  /**
   * Ratis calls this after nearly every entry, as a shard never takes the snapshot that it asks
   * for. It would delete the checksum of a snapshot that is about to be moved into place.
   */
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
