package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.keyspace.EvictionPolicy;
import dev.millrace.broker.internal.keyspace.Evictor;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.timer.Alarm;
import dev.millrace.broker.internal.timer.Alarms;
import dev.millrace.broker.internal.types.Value;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Measures the data against its {@link Watermarks}, and makes room between steps: it moves cold
 * data to disk, gives up finished work, and then evicts keys if it may. {@link Admission} decides
 * which steps may grow the data. Only the engine's holder may call.
 */
public final class MemoryLimit {
  private static final int EVICTIONS_PER_COMMAND = 256;

  /** Finished work is trimmed in portions of this size, because each trim visits every queue. */
  private static final int TRIM_BYTES = 256 << 10;

  /** The heap is divided anew whenever the memory taken has changed by this fraction of it. */
  private static final int RESHARE_FRACTION = 128;

  /**
   * Once data is on disk, more follows whenever the heap has gained this fraction of the limit. A
   * limit far below the heap's size would otherwise be looked at only when it is reached.
   */
  private static final int SPILL_FRACTION = 16;

  private final Settings settings;
  private final Journal journal;
  private final EngineStatus status;
  private final ClientMemory clientMemory;
  private final Alarms alarms;
  private final Runnable endStep;
  private final Keyspace keyspace;
  private final Evictor evictor;
  private final long bufferBytes;
  private final OverloadLog log;
  private final Alarm makingRoom =
      new Alarm() {
        @Override
        protected void fire(long dueNanos) {
          makeRoom(1);
        }
      };

  private Watermarks configured;
  private Watermarks marks;
  private @Nullable String diskShortage;
  private long diskBytesAtShortage;

  /** Null if no data may move to disk. */
  private @Nullable SpillPolicy spilling;

  /** Whether the last review found enough keys to evict, so that nobody need be refused. */
  private boolean evicting;

  private long outsideBytes;
  private long peakBytes;
  private long latestHistoryBytes;
  private long reviewedBytes;

  // A review has nothing to do while takenBytes() stays between these.
  private long quietFromBytes;
  private long quietToBytes;

  // The same bounds, less all that is not the keyspace. They are cheap to test, but hold only for
  // the running batch.
  private long calmFromBytes;
  private long calmToBytes = -1;

  /** Trimming and evicting are steps of their own, and {@code endStep} ends each of them. */
  public MemoryLimit(
      Keyspace keyspace,
      Settings settings,
      Journal journal,
      EngineStatus status,
      ClientMemory clientMemory,
      Alarms alarms,
      Runnable endStep,
      RandomGenerator random) {
    this.keyspace = keyspace;
    this.settings = settings;
    this.journal = journal;
    this.status = status;
    this.clientMemory = clientMemory;
    this.alarms = alarms;
    this.endStep = endStep;
    log = new OverloadLog(alarms);
    evictor = new Evictor(keyspace, random);
    bufferBytes = journal.bufferBytes();
    configured = Watermarks.ofHeap(settings.heap(), settings.dataLimitBytes());
    marks = configured;
  }

  /** Reads the settings again. */
  public void configure() {
    long limitBytes = settings.dataLimitBytes();
    if (limitBytes != configured.limitBytes() && limitBytes < settings.get(Directives.MAXMEMORY)) {
      LoggerFactory.getLogger(MemoryLimit.class)
          .warn("maxmemory is held to {} MB, two thirds of the heap; raise -Xmx", limitBytes >> 20);
    }
    configured = Watermarks.ofHeap(heap(), limitBytes);
    keyspace
        .usage()
        .follow(
            EvictionPolicy.of(
                settings.get(Directives.MAXMEMORY_POLICY),
                settings.get(Directives.MAXMEMORY_SAMPLES).intValue(),
                settings.get(Directives.LFU_LOG_FACTOR),
                settings.get(Directives.LFU_DECAY_TIME),
                settings.get(Directives.TRACK_IDLE_TIME)));
    adoptData();
  }

  /** Lets cold data move to this store, unless the settings forbid that. */
  public void useBlocks(BlockStore store) {
    String mode = settings.get(Directives.SPILL_TO_DISK);
    boolean forced = mode.equals("always");
    keyspace.coldData().use(store, forced);
    keyspace.coldData().spillWith(this::spillAllThatIsDue);
    spilling =
        mode.equals("no") ? null : new SpillPolicy(keyspace, store, this::heapHeldBytes, forced);
  }

  /**
   * Moves cold data to disk if there is need, and says whether more should follow soon. It comes
   * between steps, or between the effects or keys of a load.
   */
  public boolean spill() {
    return spilling != null
        && spilling.spill(configured.limitBytes(), evicts(), diskShortage != null);
  }

  /** As {@link #spill()}, for a value that an import is building, and that no key holds yet. */
  public void spill(Value unattached) {
    if (spilling != null && !(evicts() && unattached.isEvictable())) {
      spilling.spillUnattached(unattached, configured.limitBytes());
    }
  }

  /** Whether cold data may move to disk at all. */
  public boolean maySpill() {
    return spilling != null;
  }

  /** Whether keys are evicted at the limit, and not moved to disk. */
  public boolean evicts() {
    return isLimitChosen() && keyspace.usage().policy().order() != EvictionPolicy.Order.NOEVICTION;
  }

  /** How the heap is divided, given the present data. */
  public HeapShares heap() {
    return settings.heap();
  }

  /** An estimate of the heap that the data, the scripts and the users take. */
  public long usedBytes() {
    return keyspace.heapBytes() + outsideBytes;
  }

  /** The most that {@link #usedBytes} has been. */
  public long peakBytes() {
    notePeak();
    return peakBytes;
  }

  private void notePeak() {
    peakBytes = Math.max(peakBytes, keyspace.takePeakHeapBytes() + outsideBytes);
  }

  /** The part of {@link #usedBytes} that can move to disk. */
  public long spillableBytes() {
    return spilling == null ? 0 : Math.min(usedBytes(), keyspace.spillableBytes());
  }

  /** Adds to what is kept outside the keyspace, such as scripts and users, or takes from it. */
  public void countOutsideBytes(long change) {
    notePeak();
    outsideBytes += change;
    measureAgain();
  }

  /** What anybody but a consumer may still add to the data; negative past that level. */
  public long roomBytes() {
    return marks.upkeepBytes() - heldBytes();
  }

  /** Throws unless there is room for something that is kept outside the keyspace. */
  public void requireRoom(long bytes) {
    if (bytes > roomBytes()) {
      throw new ErrorReply(refuse());
    }
  }

  /** What one take or read should add at most, so that it is admitted. */
  public long deliveryRoomBytes() {
    long ceilingRoomBytes = marks.ceilingBytes() - heldBytes();
    return Math.min(heap().inputBytes(), Math.max(roomBytes(), ceilingRoomBytes / 64));
  }

  /** Whether producers are refused, for lack of memory or of disk. */
  public boolean isFull() {
    return diskShortage != null
        || heldBytes() > marks.baseBytes()
        || (untrimmableBytes() > marks.limitBytes() && !evicting);
  }

  /** Whether somebody has set {@code maxmemory}. */
  boolean isLimitChosen() {
    return settings.get(Directives.MAXMEMORY) != 0;
  }

  Watermarks marks() {
    return marks;
  }

  /** All that is used but the finished work, which can be trimmed. */
  private long untrimmableBytes() {
    return usedBytes() - keyspace.history().bytes();
  }

  /** What counts against the watermarks. */
  long heldBytes() {
    if (diskShortage == null) {
      return heapHeldBytes();
    }
    // The watermarks now measure what the disk must hold, wherever that lies. The heap still
    // counts, with what a snapshot keeps alive, once it is as near to its own ceiling.
    long spilledBytes = keyspace.coldData().diskBytes() - diskBytesAtShortage;
    long spareHeapBytes = Math.max(0, configured.ceilingBytes() - marks.ceilingBytes());
    return Math.max(untrimmableBytes() + spilledBytes, heapHeldBytes() - spareHeapBytes);
  }

  /** Whether the last review found the disk short of space. */
  public boolean isDiskShort() {
    return diskShortage != null;
  }

  private long heapHeldBytes() {
    return untrimmableBytes() + overdraftBytes();
  }

  /**
   * Notes how much finished work the last step added. That much is not trimmed until a later step
   * adds more.
   */
  void noteHistory(long bytes) {
    latestHistoryBytes = Math.min(bytes, marks.reserveBytes());
  }

  /**
   * The error for a step that has found no room. The first one after a time with room is logged.
   */
  String refuse() {
    String error = shortageError();
    log.refused(error, diskShortage != null);
    return error;
  }

  /** The error that producers get for lack of memory or of disk, or null if there is room. */
  public @Nullable String producerRefusal() {
    return isFull() ? shortageError() : null;
  }

  private String shortageError() {
    return diskShortage != null
        ? MemoryErrors.diskShort(diskShortage)
        : MemoryErrors.memoryFull(
                marks.limitBytes(), isLimitChosen(), untrimmableBytes(), overdraftBytes())
            + (overdraftBytes() > 0 ? "" : spillObstacle());
  }

  /**
   * Comes between steps. It makes room if that is needed and allowed, and divides the heap anew if
   * the data has changed much.
   */
  public void review() {
    if (!isCalm()) {
      measure();
    }
  }

  /** Whether the data is below its limit, and has hardly changed since this batch measured it. */
  boolean isCalm() {
    long dataBytes = keyspace.heapBytes();
    return dataBytes <= calmToBytes && dataBytes >= calmFromBytes;
  }

  /**
   * Has the next review measure everything. The disk, the connections and snapshots change slowly,
   * so once in a batch is enough.
   */
  public void measureAgain() {
    calmToBytes = -1;
  }

  private void measure() {
    long takenBytes = takenBytes();
    if (takenBytes >= quietFromBytes && takenBytes <= quietToBytes && !journal.isDiskTight()) {
      long otherBytes = takenBytes - keyspace.heapBytes();
      calmFromBytes = quietFromBytes - otherBytes;
      calmToBytes = quietToBytes - otherBytes;
      reviewedBytes = usedBytes();
      return;
    }
    followDisk();
    makeRoom(EVICTIONS_PER_COMMAND);
    if (diskShortage == null && marks.ceilingBytes() > configured.ceilingBytes()) {
      long loweredBytes = Math.min(marks.ceilingBytes(), heldBytes() + marks.reserveBytes());
      marks = marks.withCeiling(Math.max(configured.ceilingBytes(), loweredBytes));
    }
    // The gap keeps a broker that hovers at its limit from logging each time that it crosses it.
    if (diskShortage == null && heldBytes() <= marks.limitBytes() / 10 * 9) {
      log.recovered();
    }
    keyspace.postponeRoutes(roomBytes() < 0);
    resumeTimersIfRoom();
    shareHeap(false);
  }

  /** The timers that found no room must not wait for a command that may never come. */
  void resumeTimersIfRoom() {
    if (keyspace.hasPostponedTimers() && heldBytes() <= marks.cautionBytes()) {
      keyspace.resumePostponedTimers();
    }
  }

  /**
   * Takes on data that no step was admitted for, as after a start. If it lies near the ceiling or
   * past it, the ceiling rises for a while, so that consumers can still drain it.
   */
  public void adoptData() {
    long neededBytes =
        Math.min(untrimmableBytes() + configured.reserveBytes() / 8, HeapShares.LOADABLE_BYTES);
    marks = configured.withCeiling(Math.max(configured.ceilingBytes(), neededBytes));
    diskShortage = null;
    reviewedBytes = usedBytes();
    shareHeap(true);
    if (usedBytes() > marks.limitBytes()) {
      makeRoomSoon();
    }
  }

  /** Data that is stored already may use whatever room the disk has, so a load starts with this. */
  void forgetDiskShortage() {
    diskShortage = null;
  }

  void spillAllThatIsDue() {
    while (spill()) {}
  }

  /** What an error adds to say why the data does not move to disk. It may be empty. */
  String spillObstacle() {
    return spilling == null ? "" : spilling.obstacle();
  }

  private long takenBytes() {
    BlockStore store = keyspace.coldData().store();
    return usedBytes()
        + (store == null ? 0 : store.heapBytes())
        + keyspace.bytesKeptByImages()
        + clientMemory.openBytes()
        + bufferBytes;
  }

  /**
   * How much more old data a snapshot keeps alive than it is allowed to. Its allowance is as large
   * as the reserve.
   */
  long overdraftBytes() {
    return Math.max(0, keyspace.bytesKeptByImages() - configured.reserveBytes());
  }

  private void shareHeap(boolean settingsChanged) {
    long stepBytes = heap().heapBytes() / RESHARE_FRACTION;
    if (settingsChanged || Math.abs(takenBytes() - heap().takenBytes()) > stepBytes) {
      HeapShares shares = heap().with(takenBytes(), settings.askedClientsBytes());
      settings.setHeap(shares);
      clientMemory.limit(shares, HeapShares.connectionsBytes(configured.reserveBytes()));
    }
    measureAgain();
    boolean quiet =
        !log.isRefusing()
            && marks.equals(configured)
            && diskShortage == null
            && (spilling == null || !spilling.isForced());
    quietFromBytes = heap().takenBytes() - stepBytes;
    quietToBytes = quiet ? Math.min(marks.limitBytes(), heap().takenBytes() + stepBytes) : -1;
    if (keyspace.coldData().diskBytes() > 0) {
      quietToBytes = Math.min(quietToBytes, takenBytes() + marks.limitBytes() / SPILL_FRACTION);
    }
  }

  private void followDisk() {
    String shortage = journal.diskShortage();
    if (shortage == null && diskShortage != null) {
      adoptData();
    } else if (shortage != null && diskShortage == null) {
      marks = marks.onShortDisk(untrimmableBytes());
      diskBytesAtShortage = keyspace.coldData().diskBytes();
    }
    diskShortage = shortage;
  }

  /** Does a bounded share of the work now, and the rest between commands. */
  private void makeRoom(int maxEvictions) {
    evicting = false;
    // Moving to disk is no write, so a follower and a paused broker do it too.
    if (status.busyError() == null && !status.isClosed() && spill()) {
      makeRoomSoon();
    }
    if (status.allowsWrites() && !status.isClosed()) {
      trimHistory();
      evicting = evict(maxEvictions);
    }
    reviewedBytes = usedBytes();
  }

  private void trimHistory() {
    if (surplusHistoryBytes() <= 0) {
      return;
    }
    // It takes back at least what has come since the last time, so that no backlog builds up.
    long portionBytes = Math.min(TRIM_BYTES, marks.limitBytes() / 64);
    long dueBytes = Math.max(0, usedBytes() - reviewedBytes) + TRIM_BYTES;
    long before = keyspace.history().bytes();
    keyspace
        .history()
        .trim(Math.min(Math.min(surplusHistoryBytes() + portionBytes, dueBytes), trimmableBytes()));
    endStep.run();
    if (surplusHistoryBytes() > 0 && keyspace.history().bytes() < before) {
      makeRoomSoon();
    }
  }

  private long surplusHistoryBytes() {
    long overBytes =
        Math.max(
            usedBytes() - marks.limitBytes(), usedBytes() + overdraftBytes() - marks.baseBytes());
    // Waiting for a whole portion keeps a full broker from trimming after every command.
    long surplusBytes = trimmableBytes() - sparedHistoryBytes() / 4;
    return journal.isDiskTight() ? surplusBytes : Math.min(overBytes, surplusBytes);
  }

  private long trimmableBytes() {
    return keyspace.history().bytes() - sparedHistoryBytes() - latestHistoryBytes;
  }

  private long sparedHistoryBytes() {
    return (journal.isDiskTight() ? marks.onShortDisk(untrimmableBytes()) : marks)
        .sparedHistoryBytes();
  }

  /** Says whether it could evict all that it had to, now or soon. */
  private boolean evict(int maxKeys) {
    if (!isLimitChosen()) {
      return false;
    }
    // What is left of the finished work counts here, so that the total stays within the limit.
    for (int evicted = 0;
        usedBytes() - Math.max(0, surplusHistoryBytes()) > configured.limitBytes();
        evicted++) {
      if (evicted == maxKeys) {
        makeRoomSoon();
        break;
      }
      if (!evictor.evictOne()) {
        return false;
      }
      endStep.run();
    }
    return true;
  }

  private void makeRoomSoon() {
    alarms.scheduleNow(makingRoom);
  }
}
