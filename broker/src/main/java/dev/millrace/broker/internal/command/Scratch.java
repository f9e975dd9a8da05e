package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;
import java.util.function.Consumer;

/**
 * Estimates the heap that one command takes to build its result, and refuses the command before the
 * heap runs out. The command must have changed nothing yet.
 */
public final class Scratch {
  /** An element's array header, the object that sorts or indexes it, and the references to both. */
  private static final int ELEMENT_BYTES = 64;

  /** An array header or a boxed number, and its references while a list grows. */
  private static final int LISTED_BYTES = 32;

  /** While a buffer doubles, it takes this many times its content. */
  private static final int BUFFER_COPIES = 3;

  private final boolean recording;
  private final StepMemory budget;
  private final long allBytes;
  private long roomBytes;

  public Scratch(Call call) {
    recording = call.memory().keepsEffects();
    budget = call.memory();
    HeapShares heap = budget.heap();
    // In a script or transaction, the rest of the step has its share too.
    allBytes = call.isNested() ? heap.writtenBytes() : heap.stepBytes();
    roomBytes = allBytes;
  }

  public static ErrorReply noRoom() {
    return new ErrorReply(
        "OOM the Java heap has no room to build this result; ask for less, or raise -Xmx");
  }

  public long roomBytes() {
    return roomBytes;
  }

  /** Counts elements that are about to be sorted or indexed, apart from their contents. */
  public void countElements(long count) {
    countBytes(count * ELEMENT_BYTES);
  }

  /** Counts an element that is sorted or indexed until the command ends. */
  public void countHeld(byte[] element) {
    countBytes((long) ELEMENT_BYTES + element.length);
  }

  /** Counts an element that is only put in a list. */
  public void countListed(int length) {
    countBytes((long) LISTED_BYTES + length);
  }

  /** Counts each element that it is given, and adds it to the list. */
  public Consumer<byte[]> listingIn(List<byte[]> list) {
    return element -> {
      countListed(element.length);
      list.add(element);
    };
  }

  /** Counts an element of a value that is to be stored. */
  public void countStored(byte[] element) {
    countHeld(element);
    countRecorded(element.length);
  }

  /** Counts bytes of effects, which a broker in memory does not keep. */
  public void countRecorded(long bytes) {
    countBuffered(recording ? bytes : 0);
  }

  /** Counts bytes that go into a growing buffer. */
  public void countBuffered(long bytes) {
    countBytes(BUFFER_COPIES * bytes);
  }

  public void countBytes(long bytes) {
    roomBytes -= bytes;
    if (roomBytes < 0) {
      throw noRoom();
    }
    budget.expect(allBytes - roomBytes);
  }
}
