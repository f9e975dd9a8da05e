package dev.millrace.cluster.chunking;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import java.util.ArrayList;
import java.util.List;

/**
 * Joins the pieces in a {@link Chunker}'s chunks. An item that lacks a piece is dropped. Not
 * thread-safe.
 */
public final class Reassembler {
  private byte[] item = Bytes.EMPTY;
  private int filled;

  /** The items that this chunk completes. */
  public List<byte[]> unpack(byte[] chunk) {
    List<byte[]> whole = new ArrayList<>();
    EffectReader in = new EffectReader(chunk, chunk.length);
    while (in.hasMore()) {
      int length = in.getInt();
      int offset = in.getInt();
      byte[] piece = in.getBytes();
      if (offset == 0) {
        item = piece.length == length ? piece : new byte[length];
        filled = 0;
      }
      if (offset == filled && length == item.length) {
        System.arraycopy(piece, 0, item, offset, piece.length);
        filled += piece.length;
        if (filled == length) {
          whole.add(item);
          item = Bytes.EMPTY;
          filled = 0;
        }
      }
    }
    return whole;
  }
}
