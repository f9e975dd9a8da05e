package dev.millrace.broker.internal.block;

/** Hears of each block that a local snapshot names. */
@FunctionalInterface
public interface BlockNamer {
  /** Gives the address to store, which is a new one if the block is being moved. */
  BlockAddress name(Block block);
}
