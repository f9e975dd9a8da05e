package dev.millrace.broker.command;

import dev.millrace.broker.bytes.HashSlot;
import java.util.List;
import java.util.OptionalInt;

/** The one hash slot that a command, transaction or script may use in a cluster. */
public final class SlotClaim {
  public static final String CROSS_SLOT = "CROSSSLOT Keys in request don't hash to the same slot";

  private OptionalInt slot = OptionalInt.empty();
  private boolean crossed;

  /** Whether the keys of all these calls share a slot. */
  public static boolean holdsFor(List<Call> calls) {
    SlotClaim claim = new SlotClaim();
    return calls.stream().allMatch(call -> claim.add(call.spec(), call.args()));
  }

  /** Returns whether the command's keys are all in the slot, which the first key ever chooses. */
  public boolean add(CommandSpec spec, byte[][] args) {
    crossed = false;
    for (KeySpec keys : spec.keys()) {
      keys.locate(args, position -> add(HashSlot.of(args[position])));
    }
    return !crossed;
  }

  private void add(int keySlot) {
    if (slot.isEmpty()) {
      slot = OptionalInt.of(keySlot);
    }
    crossed |= slot.getAsInt() != keySlot;
  }
}
