package dev.millrace.server.connection;

import dev.millrace.broker.internal.config.Settings;
import dev.millrace.server.tls.Tls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLException;
import org.slf4j.LoggerFactory;

/** A socket whose bytes all pass through Netty's TLS handler, and so through its queue. */
final class TlsSocket extends ClientSocket {
  /**
   * This is more than one write hands over, so that writability changes only when the kernel does
   * not keep up.
   */
  private static final int MAX_QUEUED_BYTES = 192 * 1024;

  /** This includes the buffer for one TLS record that the {@code SSLEngine} keeps. */
  private static final int BASE_BYTES = 24 * 1024;

  private final SslHandler handler;

  private TlsSocket(SocketChannel socket, TransferBuffer transfer, Tls tls) throws IOException {
    super(socket, transfer);
    // The handler holds on to half a record, so it cannot read into the loop's buffer.
    config()
        .setRecvByteBufAllocator(new ReadBuffers())
        .setWriteBufferWaterMark(new WriteBufferWaterMark(1, MAX_QUEUED_BYTES));
    handler = new SslHandler(tls.newEngine());
    pipeline().addLast(handler, new Events(tls));
  }

  static SocketKind kind(Settings settings) {
    Tls tls = new Tls(settings);
    return new SocketKind() {
      @Override
      ClientSocket wrap(SocketChannel socket, TransferBuffer transfer) throws IOException {
        return new TlsSocket(socket, transfer, tls);
      }
    };
  }

  @Override
  int baseBytes() {
    return BASE_BYTES;
  }

  @Override
  void writeDirectly(ByteBuffer piece) {}

  @Override
  void endOutput() {
    var unused = handler.closeOutbound();
  }

  /**
   * Closes from the handler's context, which bypasses it. It would wait for a peer that is not
   * reading.
   */
  @Override
  void closeNow() {
    if (isOpen()) {
      endOutput();
      var unused = pipeline().context(handler).close();
    }
  }

  /** Netty's adaptive buffers, with each one's size noted as {@link StreamChannel} requires. */
  @SuppressWarnings("deprecation") // Netty's allocators still return the deprecated Handle.
  private static final class ReadBuffers extends AdaptiveRecvByteBufAllocator {
    @Override
    public Handle newHandle() {
      return new DelegatingHandle(super.newHandle()) {
        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
          ByteBuf buffer = super.allocate(allocator);
          attemptedBytesRead(buffer.writableBytes());
          return buffer;
        }
      };
    }
  }

  /** Translates the handler's events into those that a connection knows. */
  private final class Events extends ChannelInboundHandlerAdapter {
    private final Tls tls;

    Events(Tls tls) {
      this.tls = tls;
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event instanceof SslHandshakeCompletionEvent handshake && handshake.isSuccess()) {
        String user = tls.certifiedUser(handler.engine());
        if (user != null) {
          context.fireUserEventTriggered(new ChannelEvents.Certified(user));
        }
      } else if (event instanceof SslCloseCompletionEvent close && close.isSuccess()) {
        context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      } else {
        context.fireUserEventTriggered(event);
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      if (cause.getCause() instanceof SSLException failure) {
        // Some versions of Netty quote the bytes of a plain client, which may be its password.
        String reason =
            failure instanceof NotSslRecordException
                ? "it does not speak TLS"
                : failure.getMessage();
        LoggerFactory.getLogger(TlsSocket.class).debug("Closing {}: {}", peerName(), reason);
        context.fireExceptionCaught(failure);
      } else {
        context.fireExceptionCaught(cause);
      }
    }
  }
}
