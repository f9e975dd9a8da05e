package dev.millrace.broker.internal.journal;

import dev.millrace.broker.internal.block.BlockNamer;

/** The state at one journal position. One thread reads it while the engine goes on. */
public interface StateImage extends AutoCloseable {
  /**
   * Gives the records that rebuild this state from nothing. An exception from {@code out} ends it.
   */
  void writeTo(RecordConsumer out);

  /**
   * Makes this the image for a local snapshot, which names the blocks of cold data. Otherwise its
   * records carry their content. It returns this image.
   */
  default StateImage namingBlocks(BlockNamer namer) {
    return this;
  }

  /** Lets the engine stop preserving the image. */
  @Override
  void close();
}
