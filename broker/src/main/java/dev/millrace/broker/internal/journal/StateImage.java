package dev.millrace.broker.internal.journal;

/** The state at one journal position. One thread reads it while the engine goes on. */
public interface StateImage extends AutoCloseable {
  /**
   * Gives the records that rebuild this state from nothing. An exception from {@code out} ends it.
   */
  void writeTo(RecordConsumer out);

  /** Lets the engine stop preserving the image. */
  @Override
  void close();
}
