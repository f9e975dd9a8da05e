package dev.millrace.broker.command.family;

import dev.millrace.broker.command.Call;
import dev.millrace.broker.reply.ErrorReply;

/**
 * Estimates the heap that one command takes to build its result, and refuses the command before the
 * heap runs out. The command must have changed nothing yet.
 */
final class Scratch {
  /** An element's array header, the object that sorts or indexes it, and the references to both. */
  private static final int ELEMENT_BYTES = 64;

  /** The new value has one copy, and its record up to three while the buffer doubles. */
  private static final int STORED_COPIES = 4;

  private long roomBytes;

  Scratch(Call call) {
    roomBytes = call.engine().memory().scratchRoomBytes();
  }

  /** Counts elements that are about to be listed, apart from their contents. */
  void countElements(long count) {
    countBytes(count * ELEMENT_BYTES);
  }

  /** Counts an element that is held until the command ends. */
  void countHeld(byte[] element) {
    countBytes((long) ELEMENT_BYTES + element.length);
  }

  /** Counts an element of a value that is to be stored. */
  void countStored(byte[] element) {
    countBytes(ELEMENT_BYTES + (long) STORED_COPIES * element.length);
  }

  void countBytes(long bytes) {
    roomBytes -= bytes;
    if (roomBytes < 0) {
      throw new ErrorReply("OOM the Java heap has no room to build this result; raise -Xmx");
    }
  }
}
