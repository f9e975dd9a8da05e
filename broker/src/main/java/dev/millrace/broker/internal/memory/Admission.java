package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.memory.RunningStep.Role;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.session.Watches;
import dev.millrace.broker.internal.step.Recorder;
import dev.millrace.broker.time.Clock;
import org.jspecify.annotations.Nullable;

/**
 * The one place that decides whether a step may grow the data. A step is a command, a script, a
 * transaction or a timer. Only the engine's holder may call.
 *
 * <p>Nothing is predicted. A step that might pass a {@linkplain Watermarks watermark} runs as a
 * {@link Trial}, its growth is measured, and it is undone whole if that was too much. So a step
 * that does not grow the data is never refused. A small step far from the limit runs directly.
 */
public final class Admission {

  /** All cleanup steps together may add this much while producers are refused. */
  private static final long CLEANUP_BYTES = 1 << 20;

  /** A step is large if its arguments take this part of the heap. */
  private static final int LARGE_FRACTION = 256;

  /** What an argument may come to take beside its own bytes, once it is stored. */
  private static final int ARGUMENT_BYTES = 128;

  /**
   * What a script or transaction brings back from disk counts among its writes. Its reads need not
   * bring anything back, so they may use only this part of its share.
   */
  private static final int THAW_FRACTION = 8;

  private final Recorder recorder;
  private final PendingOutput output;
  private final Watches watches;
  private final Clock clock;
  private final Runnable rederive;
  private final Keyspace keyspace;
  private final MemoryLimit memory;
  private final RunningStep step = new RunningStep();

  /** Null until consumers reach the upper half of the reserve. */
  private @Nullable ConsumerShares shares;

  private long cleanupBytes;

  /**
   * After a trial that changed the metadata is undone, {@code rederive} makes the objects anew that
   * are derived from it.
   */
  public Admission(
      Keyspace keyspace,
      MemoryLimit memory,
      Recorder recorder,
      PendingOutput output,
      Watches watches,
      Clock clock,
      Runnable rederive) {
    this.keyspace = keyspace;
    this.memory = memory;
    this.recorder = recorder;
    this.output = output;
    this.watches = watches;
    this.clock = clock;
    this.rederive = rederive;
    if (recorder.effects().isKeeping()) {
      recorder.effects().limitMemory(this::recordRoomBytes);
    }
  }

  /** Makes the running step a trial, unless it has taken a value for writing already. */
  public void tryOut() {
    if (step.running
        && step.undoable
        && step.trial == null
        && keyspace.isUntouchedSince(step.changesBefore)) {
      if (!step.measured) {
        measure();
      }
      step.trial = new Trial(keyspace, recorder, output, watches, rederive);
    }
  }

  /** Says that the running step is about to take this many bytes, which its arguments hide. */
  public void expect(long bytes) {
    if (bytes > memory.heap().heapBytes() / LARGE_FRACTION) {
      tryOut();
    }
  }

  /** What the running step's record may take. The rest of its share is for what it stores. */
  private long recordRoomBytes() {
    long stepBytes = memory.heap().stepBytes();
    return step.running ? Math.max(stepBytes / 2, stepBytes - step.argumentBytes) : stepBytes;
  }

  /** Lets the running step go past the limit, because work that has begun depends on it. */
  public void useReserve() {
    step.raiseRole(Role.UPKEEP);
  }

  /** Counts the running timer as a consumer of this queue, whose workers wait for it. */
  public void consume(byte[] key) {
    step.role = Role.CONSUMER;
    step.consumedKey = key;
  }

  /**
   * Applies Redis's rule for a script with flags, if somebody has set {@code maxmemory}: a full
   * broker refuses it whatever it does. It still runs if it frees memory.
   */
  public void requireFreeing() {
    step.mustFree = step.beganFull && memory.isLimitChosen();
  }

  /** Whether the running step has written and published more than the heap has room for. */
  public boolean isOversized() {
    long growth = keyspace.heapBytes() - step.dataBefore;
    // A trial frees nothing until it ends.
    long dataBytes = step.trial == null ? growth : Math.max(0, growth) + step.trial.heapBytes();
    // A record's buffer is copied when it grows: a small one doubles, and a large one gains a
    // quarter. Three times the record's length covers both copies.
    long recordBytes = 3L * recorder.stepBytes();
    return step.running
        && dataBytes + recordBytes + output.heldBytes() > memory.heap().writtenBytes();
  }

  /**
   * Has the running step undone when it ends, and answered with this error. False if it is no
   * trial, so that only the stored state can undo it.
   */
  public boolean reject(String error) {
    step.rejection = step.trial == null ? null : error;
    return step.trial != null;
  }

  /** Whether the running step has changed any data. */
  public boolean hasChanged() {
    return step.running && keyspace.hasChangedSince(step.changesBefore);
  }

  /** The error that stops a command of a transaction before that runs, or null. */
  public @Nullable String refusalInTransaction(CommandSpec spec, Transaction transaction) {
    if (!memory.isFull()) {
      return null;
    }
    boolean refused;
    if (spec.has(Flag.RUNS_TRANSACTION)) {
      refused = !transaction.isUndoable() && transaction.mayWrite();
    } else {
      // Redis refuses these commands when they are queued. It has no default limit, so ours does
      // not.
      refused =
          memory.isLimitChosen() && RunningStep.isProducer(spec) && spec.group() != Group.QUEUE;
    }
    return refused ? memory.refuse() : null;
  }

  /** The error that stops a command in the middle of a transaction, or null. */
  public @Nullable String refusalInStep(CommandSpec spec) {
    if (step.rejection != null || !isOversized()) {
      return step.rejection;
    }
    String error = MemoryErrors.stepTooLarge(memory.heap().writtenBytes());
    // Any write may bring a value back from disk.
    boolean mayThaw = spec.has(Flag.WRITE) && keyspace.coldData().diskBytes() > 0;
    return reject(error) || mayThaw || spec.has(Flag.DENYOOM) ? error : null;
  }

  /** Comes before a call that is nested in none. If it says true, {@link #end} must follow. */
  public boolean begin(Call call) {
    CommandSpec spec = call.spec();
    Transaction transaction =
        spec.has(Flag.RUNS_TRANSACTION) ? Transaction.of(call.session()) : null;
    boolean composite = transaction != null || spec.has(Flag.RUNS_SCRIPT);
    keyspace
        .coldData()
        .allowThawing(composite ? memory.heap().writtenBytes() / THAW_FRACTION : Long.MAX_VALUE);
    if (!composite && !spec.has(Flag.WRITE)) {
      return false;
    }
    step.begin(
        transaction == null || transaction.isUndoable(),
        transaction == null ? storedBytes(call.args()) : transaction.heapBytes(),
        keyspace.stats().changes());
    // These may meet a damaged block halfway, and a trial is undone without a rebuild.
    if (keyspace.coldData().hasMetDamage() && (composite || spec.group() == Group.QUEUE)) {
      measure();
      tryOut();
      return true;
    }
    if (composite || !memory.isCalm()) {
      measure();
      if (step.heldBefore > memory.marks().cautionBytes()
          || (step.beganFull && (composite || RunningStep.isProducer(spec)))) {
        tryOut();
        return true;
      }
    }
    expect(step.argumentBytes);
    return true;
  }

  /** Comes before a timer fires. {@link #end} must follow. */
  public void beginTimer() {
    step.begin(true, 0, keyspace.stats().changes());
    measure();
    step.role = Role.UPKEEP;
    step.onlyTidies = false;
    // A timer that is set aside may well fail again, and a trial is undone without a rebuild.
    if (step.heldBefore > memory.marks().cautionBytes()
        || keyspace.quarantine().holdsKeys()
        || keyspace.coldData().hasMetDamage()) {
      tryOut();
    }
  }

  /** Comes after each command, nested or not. */
  public void noteCommand(Call call) {
    if (step.trial != null && call.spec().has(Flag.WRITE)) {
      step.noteWrite(call);
    }
  }

  /** Keeps the step and returns null, or undoes it and returns the error for its caller. */
  public @Nullable String end() {
    step.running = false;
    return step.measured ? judge() : null;
  }

  private @Nullable String judge() {
    long historyGrowth = keyspace.history().bytes() - step.historyBefore;
    Trial trial = step.trial;
    if (trial == null) {
      if (memory.heldBytes() > memory.marks().ceilingBytes()
          && step.heldBefore < memory.heldBytes()) {
        memory.adoptData();
      }
    } else if (step.rejection == null && admits(trial, historyGrowth)) {
      endTrial(true);
      memory.resumeTimersIfRoom();
    } else {
      endTrial(false);
      return step.rejection == null ? memory.refuse() : step.rejection;
    }
    if (historyGrowth > 0) {
      memory.noteHistory(historyGrowth);
    }
    return null;
  }

  /** Ends a step that has thrown an unexpected exception, and says whether it could be undone. */
  public boolean abort() {
    step.running = false;
    return endTrial(false);
  }

  /** Keeps or undoes the step's trial, and says whether there was one. */
  private boolean endTrial(boolean keep) {
    Trial trial = step.trial;
    if (trial == null) {
      return false;
    }
    step.trial = null;
    if (keep) {
      trial.keep();
    } else {
      trial.undo();
    }
    return true;
  }

  private void measure() {
    step.beginMeasuring();
    step.beganFull = memory.isFull();
    step.liveDataBefore = liveDataBytes();
    step.overdraftBefore = memory.overdraftBytes();
    step.heldBefore = memory.heldBytes();
    step.historyBefore = keyspace.history().bytes();
    step.dataBefore = keyspace.heapBytes();
    if (!step.beganFull) {
      cleanupBytes = 0;
    }
    if (shares != null && step.heldBefore <= memory.marks().upkeepBytes()) {
      shares = null;
    }
  }

  private boolean admits(Trial trial, long historyGrowth) {
    Watermarks marks = memory.marks();
    long heldBytes = memory.heldBytes();
    long growth = liveDataBytes() - step.liveDataBefore;
    if (step.role == Role.PRODUCER && keyspace.hasChangedSince(step.changesBefore)) {
      // Only a producer answers for what a snapshot keeps of the data that it replaces.
      growth += Math.max(0, memory.overdraftBytes() - step.overdraftBefore);
    }
    if (step.role != Role.PRODUCER && memory.isDiskShort()) {
      // What it has only brought back from disk takes no further room there.
      growth = Math.min(growth, heldBytes - step.heldBefore);
    }
    if ((step.mustFree && growth >= 0)
        || (historyGrowth > marks.sparedHistoryBytes()
            && heldBytes + historyGrowth > marks.ceilingBytes())) {
      return false;
    }
    boolean fits = growth <= 0 || heldBytes <= marks.upkeepBytes();
    return switch (step.role) {
      case PRODUCER ->
          step.beganFull
              ? fits && growth <= trial.thawedBytes() && !trial.hasAddedElements()
              : fits;
      case CLEANUP -> fits && (!step.beganFull || admitsCleanup(growth));
      case NONE -> fits;
      // Even a deletion may take a little memory, as when it splits a block. So the steps that only
      // tidy get a share of the reserve together, as if they were one queue's consumers.
      case UPKEEP ->
          step.onlyTidies ? admitsConsuming(Bytes.EMPTY, growth, heldBytes, marks) : fits;
      case CONSUMER -> admitsConsuming(step.consumedKey, growth, heldBytes, marks);
    };
  }

  private boolean admitsCleanup(long growth) {
    boolean admitted = growth <= 0 || cleanupBytes + growth <= CLEANUP_BYTES;
    cleanupBytes = Math.max(0, cleanupBytes + (admitted ? growth : 0));
    return admitted;
  }

  private boolean admitsConsuming(byte[] key, long growth, long heldBytes, Watermarks marks) {
    if (heldBytes <= marks.upkeepBytes()) {
      return true;
    }
    if (shares == null) {
      shares = new ConsumerShares();
    }
    long roomBytes = marks.ceilingBytes() - heldBytes;
    long nowNanos = clock.monotonicNanos();
    return shares.admit(key, growth, roomBytes, marks.reserveBytes(), nowNanos);
  }

  /**
   * The keyspace without its finished work. Cached scripts are left out: they have bounds of their
   * own, and consumers need them.
   */
  private long liveDataBytes() {
    return keyspace.heapBytes() - keyspace.history().bytes();
  }

  private static long storedBytes(byte[][] arguments) {
    long bytes = 0;
    for (byte[] argument : arguments) {
      bytes += ARGUMENT_BYTES + (long) argument.length;
    }
    return bytes;
  }
}
