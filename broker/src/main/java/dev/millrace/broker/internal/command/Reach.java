package dev.millrace.broker.internal.command;

/** Keys that a command uses, with their use. */
@SuppressWarnings("ArrayRecordComponent") // Reaches are never compared.
public record Reach(Extent extent, byte[] name, KeyUse use) {
  /** Which keys the name stands for. */
  public enum Extent {
    KEY,
    /** All that begin with it. */
    PREFIX,
    /** All that begin with a match of this glob. */
    GLOB_PREFIX
  }

  public static Reach key(byte[] key, KeyUse use) {
    return new Reach(Extent.KEY, key, use);
  }
}
