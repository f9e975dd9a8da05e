package dev.millrace.broker.internal.step;

import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.Journal;

/**
 * Turns finished steps into journal records. A step is a command, transaction or script with the
 * blocked commands that it wakes, or one timer. Many steps share a record; none spans two.
 */
public final class Recorder {
  private static final int RECORD_BYTES = 64 * 1024;

  private final EffectWriter effects;
  private final Journal journal;
  private int finishedBytes;
  private boolean stopped;

  public Recorder(Journal journal) {
    this.journal = journal;
    this.effects = journal.keepsRecords() ? new EffectWriter() : EffectWriter.DISCARD;
  }

  /** Where the running step writes its effects. */
  public EffectWriter effects() {
    return effects;
  }

  /** Ends a step, and says whether there is now enough for a record. */
  public boolean finishStep() {
    finishedBytes = effects.length();
    return finishedBytes >= RECORD_BYTES;
  }

  /** Appends the finished steps, and says whether there were any. */
  public boolean append() {
    if (finishedBytes == 0 || stopped) {
      return false;
    }
    journal.append(effects.buffer(), finishedBytes);
    effects.dropFirst(finishedBytes);
    finishedBytes = 0;
    return true;
  }

  /** Appends nothing from now on, because the running step will be cut short. */
  public void stop() {
    stopped = true;
  }

  /** Whether the state may hold half a step. */
  public boolean isStopped() {
    return stopped;
  }

  /** The length of the running step's effects. */
  public int stepBytes() {
    return effects.length() - finishedBytes;
  }

  /** Keeps only so many bytes of the running step's effects. */
  public void truncateStep(int keptBytes) {
    effects.truncate(finishedBytes + keptBytes);
  }

  /** Forgets the effects of the running step, and says whether it had any. */
  boolean abandonStep() {
    if (effects.length() == finishedBytes) {
      return false;
    }
    effects.truncate(finishedBytes);
    return true;
  }
}
