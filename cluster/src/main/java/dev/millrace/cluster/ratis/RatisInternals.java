package dev.millrace.cluster.ratis;

import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.RaftServer.Division;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageMetadataFile;
import org.apache.ratis.util.MemoizedSupplier;

/**
 * Reaches the private fields of Ratis that the other workarounds need. Each method can go with the
 * workaround that calls it: {@link CloseWatch}, {@link SnapshotGate} or {@link VoteFile}.
 */
final class RatisInternals {
  private RatisInternals() {}

  /** Has the thread that applies entries end after its present step, whatever is left to apply. */
  static void stopApplying(Division member) {
    MemoizedSupplier<?> updater = updaterOf(member);
    if (updater.isInitialized()) {
      set(updater.get(), "stopIndex", RaftLog.INVALID_LOG_INDEX);
    }
  }

  /** Whether that thread has yet to finish with a snapshot that was received. */
  static boolean isLoadingSnapshot(Division member) {
    return get(updaterOf(member).get(), "state").toString().equals("RELOAD");
  }

  /** Makes Ratis store the term and the vote through another writer. */
  static void replaceMetadataFile(RaftStorage storage, RaftStorageMetadataFile file) {
    set(get(storage, "metaFile"), "ref", file);
  }

  private static MemoizedSupplier<?> updaterOf(Division member) {
    return (MemoizedSupplier<?>) get(get(member, "state"), "stateMachineUpdater");
  }

  @SuppressWarnings("unchecked")
  private static void set(Object owner, String reference, Object value) {
    ((AtomicReference<Object>) get(owner, reference)).set(value);
  }

  private static Object get(Object owner, String name) {
    try {
      Field field = owner.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return field.get(owner);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the version of Ratis that Millrace needs", e);
    }
  }
}
