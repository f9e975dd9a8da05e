package dev.millrace.server.connection;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelId;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.FileRegion;
import io.netty.channel.nio.AbstractNioByteChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;

/**
 * Netty's view of a connected socket. Its own channels do not serve: that for TCP refuses a Unix
 * socket, and that for Unix sockets closes as soon as the peer stops sending.
 */
abstract class StreamChannel extends AbstractNioByteChannel {
  private final ChannelConfig config =
      new DefaultChannelConfig(this) {
        @Override
        protected void autoReadCleared() {
          clearReadPending();
        }
      };

  private final SocketAddress local;
  private final SocketAddress remote;
  private boolean inputEnded;

  StreamChannel(SocketChannel socket) throws IOException {
    super(null, socket);
    local = socket.getLocalAddress();
    remote = socket.getRemoteAddress();
  }

  /** Whether the peer has stopped sending. {@link ChannelInputShutdownEvent} announces that. */
  boolean hasInputEnded() {
    return inputEnded;
  }

  @Override
  public ChannelConfig config() {
    return config;
  }

  @Override
  public boolean isActive() {
    return isOpen();
  }

  @Override
  protected SocketChannel javaChannel() {
    return (SocketChannel) super.javaChannel();
  }

  @Override
  protected SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected void doBeginRead() throws Exception {
    if (!inputEnded) {
      super.doBeginRead();
    }
  }

  @SuppressWarnings("deprecation") // Netty offers no other way to say that a read was short.
  @Override
  protected int doReadBytes(ByteBuf buffer) throws IOException {
    int room = buffer.writableBytes();
    unsafe().recvBufAllocHandle().attemptedBytesRead(room);
    int count = buffer.writeBytes(javaChannel(), room);
    if (count < 0 && !inputEnded) {
      inputEnded = true;
      clearReadPending();
      pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    }
    return Math.max(count, 0);
  }

  @Override
  protected int doWriteBytes(ByteBuf buffer) throws IOException {
    return buffer.readBytes(javaChannel(), buffer.readableBytes());
  }

  @Override
  protected void doClose() throws Exception {
    super.doClose();
    javaChannel().close();
  }

  @Override
  protected void doDisconnect() throws Exception {
    doClose();
  }

  @Override
  protected ChannelFuture shutdownInput() {
    throw new UnsupportedOperationException();
  }

  @Override
  protected long doWriteFileRegion(FileRegion region) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected void doBind(SocketAddress address) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected boolean doConnect(SocketAddress remote, SocketAddress local) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected void doFinishConnect() {
    throw new UnsupportedOperationException();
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
