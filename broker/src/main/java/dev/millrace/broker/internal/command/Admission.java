package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.keyspace.Keyspace;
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
  /** What a step has shown itself to be, in the order of how far it may grow the data. */
  private enum Role {
    /** It has written nothing yet. */
    NONE,
    /** It adds data, and is stopped at the limit. */
    PRODUCER,
    /** It began by adding and went on to delete, as a check for stalled jobs does. */
    CARETAKER,
    /** It looks after data that is there, or follows from it. It has half of the reserve. */
    UPKEEP,
    /** It takes or finishes work. It has the whole reserve. */
    CONSUMER
  }

  /** All caretakers together may add this much while producers are refused. */
  private static final long CARETAKING_BYTES = 1 << 20;

  /** A step is large if its arguments take this part of the heap. */
  private static final int LARGE_FRACTION = 256;

  /** What an argument may come to take beside its own bytes, once it is stored. */
  private static final int ARGUMENT_BYTES = 128;

  private final Engine engine;
  private final Keyspace keyspace;
  private final MemoryLimit memory;

  /** Null until consumers reach the upper half of the reserve. */
  private @Nullable ConsumerShares shares;

  private long caretakingBytes;

  // The running step.
  private boolean running;
  private long argumentBytes;
  private long changesBefore;
  private boolean undoable;

  /** Whether the fields below describe it. A small write far from the limit needs none of them. */
  private boolean measured;

  private @Nullable Trial trial;
  private @Nullable String rejection;
  private Role role = Role.NONE;
  private byte[] consumedKey = Bytes.EMPTY;

  /** Whether it has run only commands that delete, move or amend, which Redis never refuses. */
  private boolean onlyTidies;

  private boolean beganFull;
  private boolean mustFree;

  private long unfinishedBefore;
  private long overdraftBefore;
  private long heldBefore;
  private long historyBefore;
  private long dataBefore;

  Admission(Engine engine) {
    this.engine = engine;
    keyspace = engine.keyspace();
    memory = engine.memory();
  }

  /** Has the running step tried out, unless it has taken a value for writing already. */
  public void tryOut() {
    if (running && undoable && trial == null && keyspace.isUntouchedSince(changesBefore)) {
      if (!measured) {
        measure();
      }
      trial = new Trial(engine);
    }
  }

  /** Says that the running step is about to take this many bytes, which its arguments hide. */
  public void expect(long bytes) {
    if (bytes > memory.heap().heapBytes() / LARGE_FRACTION) {
      tryOut();
    }
  }

  /** What the running step's record may take. The rest of its share is for what it stores. */
  long recordRoomBytes() {
    long stepBytes = memory.heap().stepBytes();
    return running ? Math.max(stepBytes / 2, stepBytes - argumentBytes) : stepBytes;
  }

  /** Lets the running step go past the limit, because work that has begun depends on it. */
  public void useReserve() {
    raiseRole(Role.UPKEEP);
  }

  /** Counts the running timer as a consumer of this queue, whose workers wait for it. */
  public void consume(byte[] key) {
    role = Role.CONSUMER;
    consumedKey = key;
  }

  /**
   * Applies Redis's rule for a script with flags, if somebody has set {@code maxmemory}: a full
   * broker refuses it whatever it does. It still runs if it frees memory.
   */
  public void requireFreeing() {
    mustFree = beganFull && memory.isLimitChosen();
  }

  /** Whether the running step has written and published more than the heap has room for. */
  public boolean isOversized() {
    long growth = keyspace.heapBytes() - dataBefore;
    // A trial frees nothing until it ends, and a record takes thrice its length while it doubles.
    long bytes =
        (trial == null ? growth : Math.max(0, growth) + trial.heapBytes())
            + 3L * engine.recorder.stepBytes()
            + engine.outbox.heldBytes();
    return running && bytes > memory.heap().writtenBytes();
  }

  /**
   * Has the running step undone when it ends, and answered with this error. False if it is no
   * trial, so that only the stored state can undo it.
   */
  public boolean reject(String error) {
    rejection = trial == null ? null : error;
    return trial != null;
  }

  /** Whether the running step has changed any data. */
  public boolean hasChanged() {
    return running && keyspace.hasChangedSince(changesBefore);
  }

  /** The error that stops a command of a transaction before that runs, or null. */
  @Nullable String refusalInTransaction(CommandSpec spec, Transaction transaction) {
    if (!memory.isFull()) {
      return null;
    }
    boolean refused;
    if (spec.has(Flag.RUNS_TRANSACTION)) {
      refused = !transaction.isUndoable() && transaction.mayWrite();
    } else {
      // As on Redis, where maxmemory is always somebody's choice.
      refused = memory.isLimitChosen() && isProducer(spec) && spec.group() != Group.QUEUE;
    }
    return refused ? memory.refuse() : null;
  }

  /** The error that stops a command in the middle of a transaction, or null. */
  @Nullable String refusalInStep(CommandSpec spec) {
    if (rejection != null || !isOversized()) {
      return rejection;
    }
    String error = Refusals.stepTooLarge(memory.heap().writtenBytes());
    return reject(error) || spec.has(Flag.DENYOOM) ? error : null;
  }

  /** Comes before a call that is nested in none. If it says true, {@link #end} must follow. */
  boolean begin(Call call) {
    CommandSpec spec = call.spec();
    Transaction transaction = spec.has(Flag.RUNS_TRANSACTION) ? call.session().transaction() : null;
    boolean composite = transaction != null || spec.has(Flag.RUNS_SCRIPT);
    if (!composite && !spec.has(Flag.WRITE)) {
      return false;
    }
    beginStep(transaction == null || transaction.isUndoable());
    argumentBytes = transaction == null ? storedBytes(call.args()) : transaction.heapBytes();
    if (composite || !memory.isCalm()) {
      measure();
      if (heldBefore > memory.marks().cautionBytes()
          || (beganFull && (composite || isProducer(spec)))) {
        tryOut();
        return true;
      }
    }
    expect(argumentBytes);
    return true;
  }

  /** Comes before a timer fires. {@link #end} must follow. */
  void beginTimer() {
    beginStep(true);
    argumentBytes = 0;
    measure();
    role = Role.UPKEEP;
    onlyTidies = false;
    // A timer that is set aside may well fail again, and a trial is undone without a rebuild.
    if (heldBefore > memory.marks().cautionBytes() || keyspace.quarantine().holdsKeys()) {
      tryOut();
    }
  }

  /** Comes after each command, nested or not. */
  void noteCommand(Call call) {
    CommandSpec spec = call.spec();
    if (trial == null || !spec.has(Flag.WRITE)) {
      return;
    }
    onlyTidies &= !spec.has(Flag.DENYOOM);
    if (spec.has(Flag.CONSUMES) && role != Role.CONSUMER) {
      role = Role.CONSUMER;
      spec.keys().stream()
          .findFirst()
          .ifPresent(keys -> keys.locate(call.args(), at -> consumedKey = call.arg(at)));
    } else if (role == Role.NONE) {
      role = isProducer(spec) ? Role.PRODUCER : Role.UPKEEP;
    } else if (spec.keys().stream().anyMatch(keys -> keys.use().deletes())) {
      raiseRole(Role.CARETAKER);
    }
  }

  /** Keeps the step and returns null, or undoes it and returns the error for its caller. */
  @Nullable String end() {
    running = false;
    return measured ? judge() : null;
  }

  private @Nullable String judge() {
    Trial ended = trial;
    trial = null;
    long historyGrowth = keyspace.history().bytes() - historyBefore;
    if (ended == null) {
      if (memory.heldBytes() > memory.marks().ceilingBytes() && heldBefore < memory.heldBytes()) {
        memory.adoptData();
      }
    } else if (rejection == null && admits(ended, historyGrowth)) {
      ended.keep();
      memory.resumeTimersIfRoom();
    } else {
      ended.undo();
      return rejection == null ? memory.refuse() : rejection;
    }
    if (historyGrowth > 0) {
      memory.noteHistory(historyGrowth);
    }
    return null;
  }

  /** Ends a step that has failed in a way that nobody foresaw, and says whether it is undone. */
  boolean abort() {
    Trial ended = trial;
    running = false;
    trial = null;
    if (ended != null) {
      ended.undo();
    }
    return ended != null;
  }

  private void beginStep(boolean undoable) {
    this.undoable = undoable;
    running = true;
    measured = false;
    changesBefore = keyspace.stats().changes();
  }

  private void measure() {
    measured = true;
    role = Role.NONE;
    onlyTidies = true;
    rejection = null;
    mustFree = false;
    beganFull = memory.isFull();
    unfinishedBefore = unfinishedBytes();
    overdraftBefore = memory.overdraftBytes();
    heldBefore = memory.heldBytes();
    historyBefore = keyspace.history().bytes();
    dataBefore = keyspace.heapBytes();
    if (!beganFull) {
      caretakingBytes = 0;
    }
    if (shares != null && heldBefore <= memory.marks().upkeepBytes()) {
      shares = null;
    }
  }

  private boolean admits(Trial ended, long historyGrowth) {
    Watermarks marks = memory.marks();
    long heldBytes = memory.heldBytes();
    long growth = unfinishedBytes() - unfinishedBefore;
    if (role == Role.PRODUCER && keyspace.hasChangedSince(changesBefore)) {
      // Only a producer answers for what a snapshot keeps of the data that it replaces.
      growth += Math.max(0, memory.overdraftBytes() - overdraftBefore);
    }
    if ((mustFree && growth >= 0)
        || (historyGrowth > marks.sparedHistoryBytes()
            && heldBytes + historyGrowth > marks.ceilingBytes())) {
      return false;
    }
    boolean fits = growth <= 0 || heldBytes <= marks.upkeepBytes();
    return switch (role) {
      case PRODUCER -> beganFull ? growth <= 0 && !ended.hasAddedElements() : fits;
      case CARETAKER -> fits && (!beganFull || admitsCaretaking(growth));
      case NONE -> fits;
      // Even a deletion may take a little, as when it splits a block. All of them have one share.
      case UPKEEP -> onlyTidies ? admitsConsuming(Bytes.EMPTY, growth, heldBytes, marks) : fits;
      case CONSUMER -> admitsConsuming(consumedKey, growth, heldBytes, marks);
    };
  }

  private boolean admitsCaretaking(long growth) {
    boolean admitted = growth <= 0 || caretakingBytes + growth <= CARETAKING_BYTES;
    caretakingBytes = Math.max(0, caretakingBytes + (admitted ? growth : 0));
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
    long nowNanos = engine.clock().monotonicNanos();
    return shares.admit(key, growth, roomBytes, marks.reserveBytes(), nowNanos);
  }

  private void raiseRole(Role least) {
    role = role.compareTo(least) < 0 ? least : role;
  }

  /** The cache of scripts is left out: it has bounds of its own, and consumers need it. */
  private long unfinishedBytes() {
    return keyspace.heapBytes() - keyspace.history().bytes();
  }

  private static long storedBytes(byte[][] arguments) {
    long bytes = 0;
    for (byte[] argument : arguments) {
      bytes += ARGUMENT_BYTES + (long) argument.length;
    }
    return bytes;
  }

  private static boolean isProducer(CommandSpec spec) {
    return spec.has(Flag.DENYOOM) && !spec.has(Flag.CONSUMES) && !spec.has(Flag.UPKEEP);
  }
}
