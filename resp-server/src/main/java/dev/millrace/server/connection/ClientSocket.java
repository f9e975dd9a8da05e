package dev.millrace.server.connection;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.server.codec.ByteQueue;
import io.netty.buffer.ByteBuf;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/**
 * An accepted socket. Output goes straight to the kernel, and Netty queues only what that does not
 * take. It is {@linkplain #isWritable writable} exactly while nothing is queued.
 *
 * <p>Any thread may make one, and from then on only its loop may call.
 */
class ClientSocket extends StreamChannel {
  private static final WriteBufferWaterMark NOTHING_QUEUED = new WriteBufferWaterMark(1, 1);

  /**
   * The most that Netty is given at once, since {@code client-output-buffer-limit} does not count
   * Netty's queue.
   */
  private static final int MAX_HANDED_BYTES = 128 * 1024;

  private static final int BASE_BYTES = Heap.objectBytes(3200);

  private final TransferBuffer transfer;

  /**
   * The size of the next write. It grows while the kernel takes every byte, since fewer writes wake
   * the reader less often.
   */
  private int pieceBytes = MAX_HANDED_BYTES;

  ClientSocket(SocketChannel socket, TransferBuffer transfer) throws IOException {
    super(socket);
    this.transfer = transfer;
    config().setRecvByteBufAllocator(transfer).setWriteBufferWaterMark(NOTHING_QUEUED);
  }

  /** The heap that an idle connection takes, with its session. */
  int baseBytes() {
    return BASE_BYTES;
  }

  /**
   * The far end, as {@code CLIENT LIST} shows it. A Unix socket's peer has no name, so the socket's
   * path stands for it.
   */
  String peerName() {
    return describe(remoteAddress() instanceof InetSocketAddress peer ? peer : localAddress());
  }

  String localName() {
    return describe(localAddress());
  }

  /** The peer's address. A Unix socket's peer counts as loopback. */
  InetAddress peerHost() {
    return remoteAddress() instanceof InetSocketAddress peer
        ? peer.getAddress()
        : InetAddress.getLoopbackAddress();
  }

  /** Sends the first bytes of the queue and returns how many. It must be writable. */
  int sendSome(ByteQueue bytes) throws IOException {
    ByteBuffer piece = transfer.fillFrom(bytes, pieceBytes);
    writeDirectly(piece);
    if (piece.hasRemaining()) {
      pieceBytes = MAX_HANDED_BYTES;
      piece.limit(Math.min(piece.limit(), piece.position() + MAX_HANDED_BYTES));
    } else if (piece.limit() == pieceBytes) {
      pieceBytes = Math.min(2 * pieceBytes, TransferBuffer.MAX_WRITE_BYTES);
    }
    int length = piece.limit();
    bytes.drop(length);
    if (piece.hasRemaining()) {
      ByteBuf rest = alloc().ioBuffer(piece.remaining()).writeBytes(piece);
      var unused = writeAndFlush(rest, voidPromise());
    }
    return length;
  }

  /** Gives the kernel as much as it takes. */
  void writeDirectly(ByteBuffer piece) throws IOException {
    javaChannel().write(piece);
  }

  /** Tells the peer that nothing more will come. Nothing may be queued. */
  void endOutput() throws IOException {
    javaChannel().shutdownOutput();
  }

  /** Closes without waiting, and drops what is queued. */
  void closeNow() {
    var unused = close();
  }

  private static String describe(SocketAddress address) {
    if (!(address instanceof InetSocketAddress internet)) {
      return address + ":0";
    }
    // Loading NetUtil lists the network interfaces, and only IPv6 needs it.
    return internet.getAddress() instanceof Inet4Address host
        ? host.getHostAddress() + ":" + internet.getPort()
        : NetUtil.toSocketAddressString(internet);
  }
}
