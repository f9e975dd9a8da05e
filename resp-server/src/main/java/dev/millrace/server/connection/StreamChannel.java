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
 * Netty's view of a connected socket. Netty's own channels do not suit: its TCP channel refuses a
 * Unix socket, and its Unix channel closes as soon as the peer stops sending.
 *
 * <p>Netty reads again only after a read that filled its buffer. The channel's receive allocator
 * must therefore note each buffer's size as {@code attemptedBytesRead}.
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

  /**
   * Writes and reads what the socket allows now, for a loop whose thread is inside a script and so
   * cannot return to its selector.
   *
   * <p>This is the server's only use of Netty's {@code unsafe()}, through which the selector itself
   * makes these two calls. The public methods cannot replace them: {@code read} only asks the
   * selector to read later, and {@code flush} does nothing while the channel waits for the selector
   * to report room.
   */
  void poll() {
    if (isOpen()) {
      unsafe().forceFlush();
      if (config().isAutoRead() && !inputEnded) {
        unsafe().read();
      }
    }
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

  @Override
  protected int doReadBytes(ByteBuf buffer) throws IOException {
    int count = buffer.writeBytes(javaChannel(), buffer.writableBytes());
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
