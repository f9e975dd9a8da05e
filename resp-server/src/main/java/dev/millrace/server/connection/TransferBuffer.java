package dev.millrace.server.connection;

import dev.millrace.server.codec.ByteQueue;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import java.nio.ByteBuffer;

/**
 * The native memory through which all sockets of one loop read and write. Its content is used up
 * before the next system call, so no read or write allocates a buffer. Only that loop may use it.
 */
final class TransferBuffer extends DefaultMaxMessagesRecvByteBufAllocator {
  static final int MAX_WRITE_BYTES = 512 * 1024;

  private static final int READ_BYTES = 128 * 1024;
  private static final int READS_PER_PASS = 2;

  private final ByteBuffer outbound = ByteBuffer.allocateDirect(MAX_WRITE_BYTES);
  private final ByteBuf inbound =
      Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(outbound.slice(0, READ_BYTES)));

  TransferBuffer() {
    super(READS_PER_PASS);
  }

  /** Copies the first bytes. The result is good until the loop's next read or write. */
  ByteBuffer fillFrom(ByteQueue bytes, int maxBytes) {
    bytes.copyTo(outbound.clear().limit(maxBytes));
    return outbound.flip();
  }

  @Override
  public ExtendedHandle newHandle() {
    return new MaxMessageHandle() {
      @Override
      public int guess() {
        return READ_BYTES;
      }

      @Override
      public ByteBuf allocate(ByteBufAllocator unused) {
        attemptedBytesRead(READ_BYTES);
        return inbound.clear();
      }
    };
  }
}
