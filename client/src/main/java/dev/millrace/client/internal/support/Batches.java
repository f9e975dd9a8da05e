package dev.millrace.client.internal.support;

/** The size of the commands that name many jobs. */
public final class Batches {
  /** The most jobs in one command, which keeps the broker's other clients from waiting. */
  public static final int MAX_JOBS = 1000;

  private Batches() {}
}
