package dev.millrace.server.connection;

import dev.millrace.server.codec.ByteQueue;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelId;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/**
 * An accepted socket. Output goes straight to the kernel, and Netty queues only what that does not
 * take. It is {@linkplain #isWritable writable} exactly while nothing is queued.
 *
 * <p>Any thread may make one, and from then on only its loop may call.
 */
final class ClientSocket extends NioSocketChannel {
  private static final WriteBufferWaterMark NOTHING_QUEUED = new WriteBufferWaterMark(1, 1);

  private final TransferBuffer transfer;

  ClientSocket(SocketChannel socket, TransferBuffer transfer) {
    super(socket);
    this.transfer = transfer;
    config()
        .setAllowHalfClosure(true)
        .setRecvByteBufAllocator(transfer)
        .setWriteBufferWaterMark(NOTHING_QUEUED);
  }

  /** An address as {@code CLIENT LIST} shows it. */
  static String describe(InetSocketAddress address) {
    // Loading NetUtil lists the network interfaces, and only IPv6 needs it.
    return address.getAddress() instanceof Inet4Address host
        ? host.getHostAddress() + ":" + address.getPort()
        : NetUtil.toSocketAddressString(address);
  }

  /** Sends the first bytes of the queue and returns how many. It must be writable. */
  int sendSome(ByteQueue bytes) throws IOException {
    ByteBuffer piece = transfer.fillFrom(bytes);
    int length = piece.remaining();
    if (javaChannel().write(piece) < length) {
      ByteBuf rest = alloc().ioBuffer(piece.remaining()).writeBytes(piece);
      var unused = writeAndFlush(rest, voidPromise());
    }
    return length;
  }

  /** Does what the selector would, for a loop whose thread is inside a script. */
  void poll() {
    if (isOpen()) {
      unsafe().forceFlush();
      if (config().isAutoRead() && !isInputShutdown()) {
        unsafe().read();
      }
    }
  }

  /** Closes without waiting, and drops what is queued. */
  void closeNow() {
    var unused = close();
  }

  @Override
  protected ChannelId newId() {
    return new Id(System.identityHashCode(this));
  }

  /** Netty's own ids start with a search for a MAC address, which is slow and may log a warning. */
  private record Id(int number) implements ChannelId {
    @Override
    public String asShortText() {
      return Integer.toHexString(number);
    }

    @Override
    public String asLongText() {
      return asShortText();
    }

    @Override
    public int compareTo(ChannelId other) {
      return asLongText().compareTo(other.asLongText());
    }
  }
}
