package dev.millrace.broker.internal.command;

/** Which of a command's arguments are channels that its user needs the right to. */
public enum Channels {
  NONE,
  /** The first argument is a channel. */
  FIRST,
  /** Every argument is a channel. */
  ALL,
  /** Every argument is a pattern of channels. */
  PATTERNS;

  /** The channels stand from position 1 up to and including this one. */
  public int lastPosition(byte[][] args) {
    return switch (this) {
      case NONE -> 0;
      case FIRST -> 1;
      case ALL, PATTERNS -> args.length - 1;
    };
  }
}
