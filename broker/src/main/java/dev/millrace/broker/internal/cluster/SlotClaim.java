package dev.millrace.broker.internal.cluster;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.KeySpec;

/** The one hash slot that a command, transaction or script may use in a cluster. */
public final class SlotClaim {
  private static final int NONE = -1;

  private int slot = NONE;
  private boolean crossed;

  /** Returns whether the command's keys are all in the slot, which the first key ever chooses. */
  public boolean add(CommandSpec spec, byte[][] args) {
    crossed = false;
    for (KeySpec keys : spec.keys()) {
      keys.locate(args, position -> add(HashSlot.of(args[position])));
    }
    return !crossed;
  }

  /** Whether any key has chosen the slot. */
  public boolean hasSlot() {
    return slot != NONE;
  }

  public int slot() {
    return slot;
  }

  private void add(int keySlot) {
    if (slot == NONE) {
      slot = keySlot;
    }
    crossed |= slot != keySlot;
  }
}
