package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import org.jspecify.annotations.Nullable;

/** What {@link Admission} knows of the running step. One object serves every step in turn. */
final class RunningStep {
  /** What a step has shown itself to be, in the order of how far it may grow the data. */
  enum Role {
    /** It has written nothing yet. */
    NONE,
    /** It adds data, and is stopped at the limit. */
    PRODUCER,
    /** It began by adding and went on to delete, as a check for stalled jobs does. */
    CLEANUP,
    /**
     * It maintains data that is there, or adds what follows from it, as a timer does. It has half
     * of the reserve.
     */
    UPKEEP,
    /** It takes or finishes work. It has the whole reserve. */
    CONSUMER
  }

  boolean running;

  /** Whether a trial could take back all that it does. */
  boolean undoable;

  /** What its arguments would take if they were all stored. */
  long argumentBytes;

  /** The keyspace's count of changes when it began. */
  long changesBefore;

  /** Whether the fields below describe it. A small write far from the limit needs none of them. */
  boolean measured;

  @Nullable Trial trial;

  /** The error that it must be undone with, whatever its growth. */
  @Nullable String rejection;

  Role role = Role.NONE;

  /** For a consumer, the key of its queue. */
  byte[] consumedKey = Bytes.EMPTY;

  /** Whether it has run only commands that delete, move or amend, which Redis never refuses. */
  boolean onlyTidies;

  /** Whether it is kept only if it makes the data smaller. */
  boolean mustFree;

  // The memory as it was when the step was measured.
  boolean beganFull;
  long dataBefore;
  long liveDataBefore;
  long historyBefore;
  long overdraftBefore;
  long heldBefore;

  /** Whether a command adds data for which no work that has begun is waiting. */
  static boolean isProducer(CommandSpec spec) {
    return spec.has(Flag.DENYOOM) && !spec.has(Flag.CONSUMES) && !spec.has(Flag.UPKEEP);
  }

  void begin(boolean undoable, long argumentBytes, long changeCount) {
    this.undoable = undoable;
    this.argumentBytes = argumentBytes;
    changesBefore = changeCount;
    running = true;
    measured = false;
  }

  void beginMeasuring() {
    measured = true;
    role = Role.NONE;
    onlyTidies = true;
    rejection = null;
    mustFree = false;
  }

  /** Updates the role after one of the step's write commands. */
  void noteWrite(Call call) {
    CommandSpec spec = call.spec();
    onlyTidies &= !spec.has(Flag.DENYOOM);
    if (spec.has(Flag.CONSUMES) && role != Role.CONSUMER) {
      role = Role.CONSUMER;
      spec.keys().stream()
          .findFirst()
          .ifPresent(keys -> keys.locate(call.args(), at -> consumedKey = call.arg(at)));
    } else if (role == Role.NONE) {
      role = isProducer(spec) ? Role.PRODUCER : Role.UPKEEP;
    } else if (spec.keys().stream().anyMatch(keys -> keys.use().deletes())) {
      raiseRole(Role.CLEANUP);
    }
  }

  void raiseRole(Role least) {
    role = role.compareTo(least) < 0 ? least : role;
  }
}
