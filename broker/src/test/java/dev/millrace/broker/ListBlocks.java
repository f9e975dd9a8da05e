package dev.millrace.broker;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.disk.FrameFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Blocks in a list, which a test can count and damage. None is ever freed. */
public class ListBlocks implements BlockStore {
  private final List<byte[]> blocks = new ArrayList<>();
  private long fileBytes;
  private long reads;
  private boolean damaged;
  private boolean failsNextWrite;

  public synchronized int writes() {
    return blocks.size();
  }

  public synchronized long reads() {
    return reads;
  }

  /** While this is set, every read fails. */
  public synchronized void damage(boolean damaged) {
    this.damaged = damaged;
  }

  /** Has the next write find no heap. */
  public synchronized void failNextWrite() {
    failsNextWrite = true;
  }

  @Override
  public synchronized BlockAddress append(byte[] bytes, int offset, int length) {
    if (failsNextWrite) {
      failsNextWrite = false;
      throw new OutOfMemoryError("no heap for a block");
    }
    byte[] block = Arrays.copyOfRange(bytes, offset, offset + length);
    blocks.add(block);
    fileBytes += length;
    return new BlockAddress(blocks.size() - 1, 0, length, FrameFormat.checksum(block, 0, length));
  }

  /** It gives out the array itself, as a cache may, and so notices a reader that changes it. */
  @Override
  public synchronized byte[] read(BlockAddress address) {
    reads++;
    byte[] block = blocks.get(address.file());
    if (damaged
        || FrameFormat.checksum(block, address.offset(), address.offset() + address.length())
            != address.checksum()) {
      throw new DamagedBlockException("block " + address.file() + " of the-file is damaged", null);
    }
    return address.length() == block.length
        ? block
        : Arrays.copyOfRange(block, address.offset(), address.offset() + address.length());
  }

  @Override
  public void readAhead(BlockAddress address) {}

  @Override
  public void adopt(BlockAddress address) {}

  @Override
  public Runnable pin() {
    return () -> {};
  }

  @Override
  public boolean isCongested() {
    return false;
  }

  @Override
  public boolean isFailing() {
    return false;
  }

  @Override
  public long heapBytes() {
    return 0;
  }

  @Override
  public synchronized long fileBytes() {
    return fileBytes;
  }
}
