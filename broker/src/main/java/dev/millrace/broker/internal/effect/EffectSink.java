package dev.millrace.broker.internal.effect;

import dev.millrace.broker.internal.block.DamagedBlockException;

/** Takes the effects on one value: from its changes, or from its description in a snapshot. */
@FunctionalInterface
public interface EffectSink {
  /** For a value that no key holds. */
  EffectSink NONE = operation -> EffectWriter.DISCARD;

  /**
   * Starts an effect, whose fields the caller then writes. A snapshot may end its record between
   * any two effects.
   *
   * @param operation a code from 0 up, in the value type's own numbering; part of the stored format
   */
  EffectWriter begin(int operation);

  /**
   * Names the part of the value that an effect concerns, for those who wait for just that.
   *
   * @param topic an enum constant, or a name's bytes
   * @param position where in the value's own numbering it happened, or 0 if it has none
   */
  default void signal(Object topic, long position) {}

  /** Says how far the value has got, for those who wait for it to pass a lower level. */
  default void signalLevel(Comparable<?> level) {}

  /** As {@link #begin}, for a change that {@code WATCH} ignores, such as a stream's delivery. */
  default EffectWriter beginBookkeeping(int operation) {
    return begin(operation);
  }

  /**
   * Whether a description is for a local snapshot, and so names its blocks with {@link
   * EffectWriter#putBlock}. Any other description leaves this broker, and carries their content.
   */
  default boolean namesBlocks() {
    return false;
  }

  /**
   * Hears that a description cannot read a part of its value. Only a salvage goes on without it.
   *
   * @param part names what is lost, such as "3 elements from index 7"
   */
  default void leaveOut(String part, DamagedBlockException damage) {
    throw damage;
  }

  /** Says that a change may copy this much of what the value shares with a fork. */
  default void mayCopy(long bytes) {}
}
