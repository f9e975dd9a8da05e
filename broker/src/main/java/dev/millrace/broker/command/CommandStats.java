package dev.millrace.broker.command;

import java.util.Arrays;

/** How often each command ran, failed, or was refused before it ran. */
public final class CommandStats {
  private long[] calls = {};
  private long[] failures = {};
  private long[] rejections = {};

  void allocate(int commandCount) {
    calls = new long[commandCount];
    failures = new long[commandCount];
    rejections = new long[commandCount];
  }

  void countCall(CommandSpec spec) {
    calls[spec.id()]++;
  }

  /** For a handler that writes its own error instead of throwing it. */
  public void countFailure(CommandSpec spec) {
    failures[spec.id()]++;
  }

  public void countRejection(CommandSpec spec) {
    rejections[spec.id()]++;
  }

  public long calls(CommandSpec spec) {
    return calls[spec.id()];
  }

  public long failures(CommandSpec spec) {
    return failures[spec.id()];
  }

  public long rejections(CommandSpec spec) {
    return rejections[spec.id()];
  }

  public long totalCalls() {
    return Arrays.stream(calls).sum();
  }

  public void reset() {
    allocate(calls.length);
  }
}
