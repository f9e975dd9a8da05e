package dev.millrace.broker.internal.journal;

/**
 * A journal's figures at one moment.
 *
 * @param snapshotBytes the size of the newest snapshot
 * @param logBytes the size of the records after that snapshot
 * @param unsyncedBytes appended but not yet forced
 * @param snapshotCount snapshots completed since the journal was opened
 * @param lastSnapshotMillis wall time of the newest snapshot, or of opening if there is none
 */
public record JournalStatus(
    long snapshotBytes,
    long logBytes,
    long unsyncedBytes,
    long snapshotCount,
    long lastSnapshotMillis,
    boolean snapshotRunning,
    boolean lastSnapshotFailed) {}
