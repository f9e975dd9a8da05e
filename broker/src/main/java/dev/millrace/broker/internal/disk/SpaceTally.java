package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.JournalStatus;
import java.util.List;

/** What the journals of one directory take and need, summed up at one moment. */
final class SpaceTally {
  /** Snapshots, logs and block files, with what is accepted but not yet written. */
  long storedBytes;

  long unwrittenBytes;
  long draftBytes;

  /** Room for a snapshot of each journal. */
  long snapshotBytes;

  /** Room for what consumers write until a snapshot frees it. */
  long consumerBytes;

  /** Room for the blocks of one sparse file, which must be copied before that file can go. */
  long compactionBytes;

  boolean snapshotRuns;

  SpaceTally(List<DiskAccount> accounts, long marginBytes) {
    consumerBytes = marginBytes;
    accounts.forEach(this::add);
  }

  long reserveBytes() {
    return snapshotBytes + consumerBytes + compactionBytes;
  }

  private void add(DiskAccount account) {
    DiskAccount.Holder holder = account.holder;
    JournalStatus status = holder.status();
    BlockUsage blocks = holder.blocks();
    long neededBytes = account.neededSnapshotBytes();
    storedBytes +=
        status.snapshotBytes() + status.logBytes() + holder.unwrittenBytes() + blocks.fileBytes();
    storedBytes += holder.otherBytes();
    unwrittenBytes += holder.unwrittenBytes() + blocks.unwrittenBytes();
    draftBytes += account.draftBytes();
    snapshotBytes += neededBytes;
    consumerBytes += neededBytes / 4 + holder.slackBytes();
    compactionBytes = Math.max(compactionBytes, blocks.largestFileBytes());
    snapshotRuns |= account.isSnapshotRunning();
  }
}
