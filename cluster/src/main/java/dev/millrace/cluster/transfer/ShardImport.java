package dev.millrace.cluster.transfer;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.cluster.SlotOwnership;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.LeaderSteps;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.KeyTransfer;
import dev.millrace.broker.internal.keyspace.Metadata;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.Routes;
import dev.millrace.cluster.chunking.Reassembler;
import dev.millrace.cluster.move.RecordAdoption;
import dev.millrace.cluster.move.SlotMover;
import dev.millrace.cluster.thread.BoundedCalls;
import dev.millrace.cluster.transfer.ImportCalls.Inspection;
import dev.millrace.cluster.transfer.ImportCalls.Phase;
import dev.millrace.cluster.transfer.ImportCalls.Progress;
import dev.millrace.cluster.transfer.ImportCalls.Run;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Answers the {@link ImportCalls} on the leader of a shard. Any thread may call.
 *
 * <p>The shard's slots are closed throughout, so no client or timer meets half a key, or a key
 * whose expiry route has yet to come. The number of the last record is stored with that record, so
 * a new leader goes on where the old one stopped, even within a key.
 */
public final class ShardImport {
  private static final String SECTION = "import";
  private static final String PROGRESS = "progress";
  private static final String APPLIED = "applied";
  private static final String OPEN_KEY = "open key";

  private final Broker broker;
  private final Engine engine;
  private final LeaderSteps steps;
  private final SlotOwnership slots;
  private final Metadata metadata;
  private final KeyTransfer keyTransfer;
  private final SlotMover mover;
  private final Consumer<Routes> adoptRoutes;

  /** Guarded by this object's monitor. */
  private final Reassembler reassembler = new Reassembler();

  /** {@code adoptRoutes} is called within a step. */
  public ShardImport(Broker broker, SlotMover mover, Consumer<Routes> adoptRoutes) {
    this.broker = broker;
    this.mover = mover;
    this.adoptRoutes = adoptRoutes;
    engine = broker.unwrap(Engine.class);
    steps = new LeaderSteps(engine);
    slots = engine.router().slots();
    metadata = engine.keyspace().metadata();
    keyTransfer = new KeyTransfer(engine.keyspace());
  }

  /** By the name of the call. */
  public static Map<String, BiFunction<ShardImport, byte[], byte[]>> handlers() {
    return Map.of(
        ImportCalls.INSPECT, (shard, request) -> shard.inspect(),
        ImportCalls.CLOSE, ShardImport::close,
        ImportCalls.FIND, ShardImport::find,
        ImportCalls.RECORDS, ShardImport::receive,
        ImportCalls.LIBRARY, ShardImport::loadLibrary,
        ImportCalls.COMPLETE, ShardImport::complete,
        ImportCalls.OPEN, ShardImport::open,
        ImportCalls.ABORT, (shard, request) -> shard.abort());
  }

  private byte[] inspect() {
    Map<String, String> libraries = Libraries.of(broker);
    MemoryLimit memory = engine.memory();
    return Json.write(
        steps.callCommitted(
            () ->
                new Inspection(
                    database().size(),
                    mover.isMoving(),
                    progress(),
                    slotsWith(Standing.IMPORTING).toByteArray(),
                    libraries,
                    engine.settings().dataLimitBytes()
                        - memory.usedBytes()
                        + memory.spillableBytes(),
                    memory.maySpill() && !memory.evicts(),
                    RecordAdoption.maxBytes(engine))));
  }

  private byte[] close(byte[] request) {
    Run run = Json.read(request, Run.class);
    steps.run(
        () -> {
          Progress earlier = progress();
          if (earlier != null && earlier.run().equals(run)) {
            return;
          }
          if (earlier != null && earlier.phase() != Phase.CLOSED) {
            require(
                earlier.phase() == Phase.WRITING && earlier.run().contents().equals(run.contents()),
                "another import is under way");
          } else {
            require(!mover.isMoving(), "slots are moving");
            require(run.merges() || database().size() == 0, "a client has just added a key");
          }
          dropOpenKey();
          slots.set(slotsWith(Standing.SERVED), Standing.IMPORTING);
          store(new Progress(run, earlier == null ? Phase.CLOSED : earlier.phase()));
          metadata.put(SECTION, APPLIED, Longs.format(0));
        });
    return inspect();
  }

  private synchronized byte[] find(byte[] chunk) {
    List<byte[]> keys = reassembler.unpack(chunk);
    return steps.call(
        () ->
            keys.stream()
                .filter(database()::contains)
                .findFirst()
                .map(key -> Bytes.of(Bytes.excerpt(key)))
                .orElse(Bytes.EMPTY));
  }

  private synchronized byte[] receive(byte[] request) {
    EffectReader in = new EffectReader(request, request.length);
    String runId = Bytes.text(in.getBytes());
    for (byte[] item : reassembler.unpack(in.getBytes())) {
      EffectReader parts = new EffectReader(item, item.length);
      long number = parts.getLong();
      byte[] record = parts.getBytes();
      steps.run(() -> apply(progressOf(runId), number, record));
    }
    return steps.callCommitted(
        () -> {
          progressOf(runId);
          return Longs.format(applied());
        });
  }

  /** A record that is not the next has come twice, or will come again after those before it. */
  private void apply(Progress progress, long number, byte[] record) {
    if (number != applied() + 1) {
      return;
    }
    byte[] openKey = RecordAdoption.adopt(engine, record);
    if (progress.phase() == Phase.CLOSED) {
      store(new Progress(progress.run(), Phase.WRITING));
    }
    metadata.put(SECTION, APPLIED, Longs.format(number));
    if (openKey == null) {
      metadata.remove(SECTION, OPEN_KEY);
    } else {
      metadata.put(SECTION, OPEN_KEY, openKey);
    }
  }

  private byte[] loadLibrary(byte[] source) {
    BoundedCalls.call(broker, "FUNCTION", "LOAD", "REPLACE", source);
    return Bytes.EMPTY;
  }

  private byte[] complete(byte[] runId) {
    steps.runCommitted(
        () -> store(new Progress(progressOf(Bytes.text(runId)).run(), Phase.COMPLETE)));
    return Bytes.EMPTY;
  }

  private byte[] open(byte[] request) {
    Routes routes = Json.read(request, Routes.class);
    steps.runCommitted(
        () -> {
          Progress progress = progress();
          if (progress != null) {
            require(progress.phase() == Phase.COMPLETE, "another import is under way");
            adoptRoutes.accept(routes);
            serve();
          }
        });
    return Bytes.EMPTY;
  }

  private byte[] abort() {
    steps.runCommitted(
        () -> {
          Progress progress = progress();
          if (progress != null) {
            require(progress.phase() != Phase.COMPLETE, "the import is complete");
            dropOpenKey();
            if (!progress.run().merges()) {
              database().flush();
            }
            serve();
          }
        });
    return Bytes.EMPTY;
  }

  private void serve() {
    List.of(PROGRESS, APPLIED, OPEN_KEY).forEach(name -> metadata.remove(SECTION, name));
    slots.set(slotsWith(Standing.IMPORTING), Standing.SERVED);
    keyTransfer.announceReplacement();
    engine.storedState().resumeNow();
  }

  /** Deletes the key of which only the first records may have come. */
  private void dropOpenKey() {
    byte[] key = metadata.section(SECTION).get(OPEN_KEY);
    if (key != null) {
      keyTransfer.discard(key);
      metadata.remove(SECTION, OPEN_KEY);
    }
  }

  private @Nullable Progress progress() {
    byte[] stored = metadata.section(SECTION).get(PROGRESS);
    return stored == null ? null : Json.read(stored, Progress.class);
  }

  private Progress progressOf(String runId) {
    Progress progress = progress();
    if (progress == null || !progress.run().id().equals(runId)) {
      throw new ErrorReply("ERR another command has taken this import over, or aborted it");
    }
    return progress;
  }

  private void store(Progress progress) {
    metadata.put(SECTION, PROGRESS, Json.write(progress));
  }

  private long applied() {
    return Longs.parse(requireNonNull(metadata.section(SECTION).get(APPLIED)));
  }

  private BitSet slotsWith(Standing standing) {
    return slots.all().getOrDefault(standing, new BitSet());
  }

  private Database database() {
    return engine.keyspace().database(0);
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new ErrorReply("ERR " + otherwise);
    }
  }
}
