package dev.millrace.client;

/** Something with threads of its own, which its client closes. */
abstract class Background implements AutoCloseable {
  /** Begins to close without waiting, so that many can wind down at once. */
  void beginClose() {}

  /** Whether the caller is users' code that this is running, and that closing would wait for. */
  abstract boolean ownsCurrentThread();

  @Override
  public abstract void close();
}
