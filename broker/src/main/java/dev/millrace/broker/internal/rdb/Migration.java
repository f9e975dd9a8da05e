package dev.millrace.broker.internal.rdb;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.Value;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One {@code MIGRATE}. It dumps its keys in the command's step, and sends them from a thread of its
 * own while only the caller waits. A last step deletes those that the target confirmed and that
 * have not changed since. So a key may end up on both servers, but never on neither.
 */
final class Migration {
  private static final int DUMPED_KEY_BYTES = 192;

  /**
   * The replies to so many commands fit the sockets' buffers, so neither side waits for the other.
   */
  private static final int PIPELINE = 100;

  private static final long RETRY_NANOS = MILLISECONDS.toNanos(1);

  private static final class DumpedKey {
    final byte[] key;
    final long deadlineMillis;
    final List<byte[]> restoreArguments;
    boolean confirmed;
    boolean changed;

    DumpedKey(byte[] key, long deadlineMillis, List<byte[]> restoreArguments) {
      this.key = key;
      this.deadlineMillis = deadlineMillis;
      this.restoreArguments = restoreArguments;
    }
  }

  private final Call call;
  private final Engine engine;
  private final MigrateOptions options;
  private final int databaseIndex;
  private final Map<ByteBuffer, DumpedKey> dumpedKeys = new LinkedHashMap<>();
  private long heapBytes;
  private @Nullable String error;

  /** Dumps the keys. The engine is held. */
  Migration(Engine engine, Call call, MigrateOptions options, long roomBytes) {
    this.call = call;
    this.options = options;
    this.engine = engine;
    databaseIndex = call.db().index();
    Scratch scratch = new Scratch(call);
    for (byte[] key : options.keys) {
      Value value = call.db().read(key);
      if (value != null && !dumpedKeys.containsKey(ByteBuffer.wrap(key))) {
        byte[] payload = Payloads.of(call, value);
        dumpedKeys.put(ByteBuffer.wrap(key), pack(key, payload));
        heapBytes += (long) DUMPED_KEY_BYTES + payload.length;
        if (heapBytes > Math.min(roomBytes, scratch.roomBytes())) {
          throw Scratch.noRoom();
        }
      }
    }
  }

  boolean isEmpty() {
    return dumpedKeys.isEmpty();
  }

  long heapBytes() {
    return heapBytes;
  }

  /** The engine is held. */
  void keyChanged(int database, byte[] key) {
    DumpedKey dumped = database == databaseIndex ? dumpedKeys.get(ByteBuffer.wrap(key)) : null;
    if (dumped != null) {
      dumped.changed = true;
    }
  }

  /** The engine is held. */
  void keysChanged(int database, Predicate<byte[]> affected) {
    if (database == databaseIndex) {
      dumpedKeys.values().forEach(dumped -> dumped.changed |= affected.test(dumped.key));
    }
  }

  /**
   * Does the rest on this thread, which does not hold the engine.
   *
   * @param onEnd runs in the last step
   */
  void run(Runnable onEnd) {
    try {
      if (awaitDurability()) {
        transfer();
      } else {
        fail("MISCONF Storage failed, so no key was sent");
      }
    } finally {
      while (!engine.call(() -> tryToFinish(onEnd))) {
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  private DumpedKey pack(byte[] key, byte[] payload) {
    long deadlineMillis = call.db().expiresAtMillis(key);
    long ttlMillis =
        deadlineMillis == Database.NO_EXPIRY ? 0 : Math.max(1, deadlineMillis - call.nowMillis());
    List<byte[]> arguments = new ArrayList<>(List.of(key, Longs.format(ttlMillis), payload));
    if (options.replaces) {
      arguments.add(Bytes.of("REPLACE"));
    }
    return new DumpedKey(key, deadlineMillis, arguments);
  }

  /** The target must not see a write that a crash could undo. */
  private boolean awaitDurability() {
    long position = engine.call(engine.journal()::readBarrier);
    while (engine.journal().durability(position) == Durability.PENDING && !engine.isClosed()) {
      LockSupport.parkNanos(RETRY_NANOS);
    }
    return engine.journal().durability(position) == Durability.DURABLE;
  }

  private void transfer() {
    String stage = "connecting to the client";
    try (MigrationTarget target =
        new MigrationTarget(options, () -> engine.call(call::isWaiting))) {
      target.connect();
      stage = "reading to target instance";
      // AUTH and SELECT are each confirmed before anything more is sent, or the keys could land in
      // another database.
      if ((options.credentials.isEmpty() || ask(target, "AUTH", options.credentials))
          && ask(target, "SELECT", List.of(Longs.format(options.targetDatabase)))) {
        restoreAll(target);
      }
    } catch (IOException e) {
      // This replaces any earlier error from the target, because now it is unknown which keys
      // arrived.
      error = "IOERR error or timeout " + stage + ": " + e.getMessage();
    }
  }

  private void restoreAll(MigrationTarget target) throws IOException {
    List<DumpedKey> all = List.copyOf(dumpedKeys.values());
    for (int from = 0; from < all.size(); from += PIPELINE) {
      List<DumpedKey> batch = all.subList(from, Math.min(from + PIPELINE, all.size()));
      for (DumpedKey dumped : batch) {
        target.send("RESTORE", dumped.restoreArguments);
      }
      for (DumpedKey dumped : batch) {
        dumped.confirmed = isConfirmed(target);
      }
    }
  }

  private boolean ask(MigrationTarget target, String name, List<byte[]> arguments)
      throws IOException {
    target.send(name, arguments);
    return isConfirmed(target);
  }

  private boolean isConfirmed(MigrationTarget target) throws IOException {
    String refusal = target.receive();
    if (refusal != null) {
      fail("ERR Target instance replied with error: " + refusal);
    }
    return refusal == null;
  }

  /**
   * Returns false if it must be tried again, as no key may be deleted during a slow script or a
   * pause.
   */
  private boolean tryToFinish(Runnable onEnd) {
    boolean held = engine.busyError() != null || engine.pause().isActive();
    if (held && !engine.isClosed()) {
      return false;
    }
    onEnd.run();
    for (DumpedKey dumped : dumpedKeys.values()) {
      if (!dumped.confirmed) {
        fail("ERR the transfer failed");
      } else if (!options.copies && !engine.isClosed()) {
        delete(dumped);
      }
    }
    String line = error;
    call.resume(line == null ? ReplySink::ok : reply -> reply.error(line));
    return true;
  }

  private void delete(DumpedKey dumped) {
    Database database = engine.keyspace().database(databaseIndex);
    if (engine.writeRefusal() != null) {
      keep(dumped, "writes are refused");
    } else if (engine.isCluster()
        && !engine.router().servesScript(call.session(), HashSlot.of(dumped.key))) {
      keep(dumped, "its slot is moving");
    } else if (!dumped.changed) {
      database.deleteAndAnnounce(dumped.key);
    } else if (database.contains(dumped.key)) {
      keep(dumped, "it changed meanwhile");
    } else if (dumped.deadlineMillis == Database.NO_EXPIRY
        || !engine.keyspace().stepClock().hasPassed(dumped.deadlineMillis)) {
      // A client removed the key here after it was dumped, so the target now has data that should
      // be gone.
      fail(
          "ERR key '" + Bytes.excerpt(dumped.key) + "' was copied, but was deleted here meanwhile");
    }
  }

  private void keep(DumpedKey dumped, String reason) {
    fail(
        "ERR key '"
            + Bytes.excerpt(dumped.key)
            + "' was copied but not deleted, because "
            + reason);
  }

  /** Only the first error shows. */
  private void fail(String line) {
    error = error == null ? line : error;
  }
}
