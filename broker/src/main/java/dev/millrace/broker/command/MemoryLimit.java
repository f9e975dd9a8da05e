package dev.millrace.broker.command;

import dev.millrace.broker.config.Directives;
import dev.millrace.broker.config.HeapShares;
import dev.millrace.broker.config.Settings;
import dev.millrace.broker.effect.EffectWriter;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.broker.journal.RecordConsumer;
import dev.millrace.broker.keyspace.EvictionPolicy;
import dev.millrace.broker.keyspace.Evictor;
import dev.millrace.broker.keyspace.Keyspace;
import java.lang.ref.Reference;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Holds the data to {@code maxmemory}. Only the engine's holder may call.
 *
 * <p>There are two lines. Past the <i>limit</i>, keys are evicted, or else producers are refused.
 * Consuming takes memory too, for pending entries, leases and results, so a reserve lies above the
 * limit. Past its <i>ceiling</i>, only commands that cannot grow the data run.
 */
public final class MemoryLimit {
  public static final String FULL = "OOM command not allowed when used memory > 'maxmemory'.";

  private static final String WROTE_TOO_MUCH =
      "OOM this transaction has written an eighth of the Java heap; split it, or raise -Xmx";

  private static final int BALLAST_BYTES = 1 << 19;
  private static final int EVICTIONS_PER_COMMAND = 256;

  /** These are flagged as taking memory, but consumers cannot drain a queue without them. */
  private static final Set<String> CONSUMING =
      Set.of(
          ("lmove blmove rpoplpush brpoplpush xgroup|create xgroup|createconsumer"
                  + " job.progress job.log queue.config")
              .split(" "));

  /** These may grow the data, although they are not flagged so. */
  private static final Set<String> GROWING =
      Set.of(
          ("expire pexpire expireat pexpireat getex hexpire hpexpire hexpireat hpexpireat hgetex"
                  + " rename renamenx smove xreadgroup xclaim xautoclaim job.take script|load")
              .split(" "));

  private final Engine engine;
  private final Keyspace keyspace;
  private final Evictor evictor;
  private final EffectWriter effects;
  private final Alarm eviction =
      new Alarm() {
        @Override
        void ring(long dueNanos) {
          makeRoom(1);
        }
      };
  private long limitBytes;

  /** The limit, or the default if that is higher: a low limit takes no heap away. */
  private long shareBytes;

  private long snapshotShareBytes;
  private long scriptBytes;
  private boolean full;

  MemoryLimit(Engine engine) {
    this.engine = engine;
    keyspace = engine.keyspace();
    evictor = new Evictor(keyspace, engine.random());
    effects = engine.recorder.effects;
    if (effects.isKeeping()) {
      effects.limitMemory(() -> heap().recordBytes());
    }
  }

  /** Reads the settings again. */
  public void configure() {
    Settings settings = engine.settings();
    HeapShares heap = heap();
    long before = limitBytes;
    limitBytes = settings.dataLimitBytes();
    shareBytes = Math.max(limitBytes, heap.dataBytes());
    snapshotShareBytes =
        Math.max(heap.minSnapshotBytes(), heap.dataAndSnapshotBytes() - shareBytes);
    if (limitBytes != before && limitBytes < settings.get(Directives.MAXMEMORY)) {
      LoggerFactory.getLogger(MemoryLimit.class)
          .warn("maxmemory is held to {} MB, two thirds of the heap; raise -Xmx", limitBytes >> 20);
    }
    keyspace
        .usage()
        .follow(
            EvictionPolicy.of(
                settings.get(Directives.MAXMEMORY_POLICY),
                settings.get(Directives.MAXMEMORY_SAMPLES).intValue(),
                settings.get(Directives.LFU_LOG_FACTOR),
                settings.get(Directives.LFU_DECAY_TIME),
                settings.get(Directives.TRACK_IDLE_TIME)));
    if (usedBytes() > limitBytes) {
      evictSoon();
    }
  }

  public HeapShares heap() {
    return engine.settings().heap();
  }

  /** An estimate of the heap that the data and the cached scripts take. */
  public long usedBytes() {
    return keyspace.heapBytes() + scriptBytes;
  }

  /** Adds to what the cached scripts take, or takes from it. */
  public void countScriptBytes(long change) {
    scriptBytes += change;
  }

  /** What one command may still add before the ceiling; negative past it. */
  public long roomBytes() {
    return shareBytes + heap().reserveBytes() - usedBytes() - overdraftBytes();
  }

  /** What one command may take to build its result. It shares this with a running snapshot. */
  public long scratchRoomBytes() {
    long takenBytes = usedBytes() + keyspace.bytesKeptByImages() + effects.buffer().length;
    return Math.max(heap().minSnapshotBytes(), heap().dataAndSnapshotBytes() - takenBytes);
  }

  /** Whether memory was full when the running command, script or transaction began. */
  public boolean isFull() {
    return full;
  }

  /** Whether the call is a producer's, which full memory refuses. */
  public boolean isProducing(Session session, CommandSpec spec, byte[][] args) {
    return isProducing(new Call(session, spec, args, true));
  }

  private boolean isProducing(Call call) {
    return call.spec().handler().needsMemory(call)
        && !CONSUMING.contains(call.spec().name())
        && !keepsLock(call);
  }

  /** Comes before each command: evicts if it must and may, and says whether memory is full. */
  public boolean review() {
    long overdraftBytes = overdraftBytes();
    // Evicting is no help against a snapshot, which would keep the evicted keys too.
    full =
        (overdraftBytes > 0 && usedBytes() + overdraftBytes > shareBytes)
            || (usedBytes() > limitBytes && (!makeRoom(EVICTIONS_PER_COMMAND) || roomBytes() < 0));
    return full;
  }

  /** Whether a call may not run or be queued, given that memory is full. */
  boolean refuses(Call call, boolean isExec) {
    Transaction transaction = call.session().transaction();
    return (isExec && transaction != null)
        ? transaction.calls().stream().anyMatch(queued -> refuses(queued, false))
        : isProducing(call) || hasNoRoomFor(call);
  }

  /** The error that stops this call even in the middle of a transaction, or null. */
  @Nullable String refusalInStep(Call call) {
    if (hasNoRoomFor(call)) {
      return FULL;
    }
    // Only commands that copy stored data, such as LMOVE, write more than a client can send.
    return effects.length() > heap().inputBytes() && mayGrow(call) ? WROTE_TOO_MUCH : null;
  }

  private boolean hasNoRoomFor(Call call) {
    return roomBytes() < 0 && mayGrow(call);
  }

  private static boolean mayGrow(Call call) {
    return call.spec().has(Flag.DENYOOM) || GROWING.contains(call.spec().name());
  }

  /** Rebuilds the keyspace, and gives up with a clear error before the heap is exhausted. */
  void load(Consumer<RecordConsumer> replay) {
    try {
      loadLeavingRoom(replay);
    } catch (OutOfMemoryError e) {
      keyspace.rebuild(nothing -> {});
      throw new JournalException(
          "The stored data does not fit a Java heap of "
              + (HeapShares.WHOLE.heapBytes() >> 20)
              + " MB. Nothing was changed: start again with a larger -Xmx",
          e);
    }
  }

  private void loadLeavingRoom(Consumer<RecordConsumer> replay) {
    // Garbage once this fails, so that the caller has heap in which to say why.
    byte[] ballast = new byte[BALLAST_BYTES];
    try {
      keyspace.rebuild(
          records ->
              replay.accept(
                  (record, length) -> {
                    records.accept(record, length);
                    if (keyspace.heapBytes() > HeapShares.LOADABLE_BYTES) {
                      throw new OutOfMemoryError("the data would leave the collector no room");
                    }
                  }));
    } finally {
      Reference.reachabilityFence(ballast);
    }
  }

  /** What a snapshot keeps alive beyond its share. */
  private long overdraftBytes() {
    return Math.max(0, keyspace.bytesKeptByImages() - snapshotShareBytes);
  }

  /** Evicts up to this many keys now, and the rest between commands. False if it runs out. */
  private boolean makeRoom(int maxKeys) {
    if (engine.writeRefusal() != null
        || engine.busyError() != null
        || engine.pause().isActive()
        || engine.isClosed()) {
      return false;
    }
    for (int evicted = 0; usedBytes() > limitBytes; evicted++) {
      if (evicted == maxKeys) {
        evictSoon();
        break;
      }
      if (!evictor.evictOne()) {
        return false;
      }
      engine.endStep();
    }
    return true;
  }

  private void evictSoon() {
    engine.waits.schedule(eviction, engine.clock().monotonicNanos());
  }

  /**
   * Workers keep a lock by setting it to the token that it has, which takes no memory. BullMQ's
   * also take one, for each queue, before they rescue the jobs of a dead worker.
   */
  private static boolean keepsLock(Call call) {
    return call.spec().name().equals("set")
        && call.count() >= 5
        && (call.db().holdsExpiringString(call.arg(1), call.arg(2))
            || (call.is(3, "PX") && call.text(1).endsWith(":stalled-check")));
  }
}
