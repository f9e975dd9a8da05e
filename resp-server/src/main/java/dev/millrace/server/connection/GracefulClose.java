package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.server.codec.RespWriter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Closes a channel so that the peer gets the last bytes. Closing a socket with unread input resets
 * it, and the kernel then drops what it has not sent. So this ends the output first, and discards
 * input until the peer closes too or a second has passed.
 */
@SuppressWarnings("FutureReturnValueIgnored") // However a step ends, the channel closes.
final class GracefulClose extends ChannelInboundHandlerAdapter {
  private static final int LINGER_SECONDS = 1;

  private boolean outputEnded;

  private GracefulClose() {}

  /** Sends the error line, if any, and closes. Only the channel's loop may call. */
  static void begin(ClientSocket channel, @Nullable String error, boolean linger) {
    ByteBuf last =
        error == null ? Unpooled.EMPTY_BUFFER : Unpooled.wrappedBuffer(RespWriter.errorLine(error));
    GracefulClose close = new GracefulClose();
    channel.pipeline().addLast(close);
    channel.config().setAutoRead(true);
    channel
        .writeAndFlush(last)
        .addListener(written -> close.endOutput(channel, linger && written.isSuccess()));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object discarded) {
    ReferenceCountUtil.release(discarded);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent && outputEnded) {
      context.close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  private void endOutput(ClientSocket channel, boolean linger) {
    outputEnded = true;
    if (linger && !channel.hasInputEnded()) {
      try {
        channel.endOutput();
      } catch (IOException peerGone) {
        channel.closeNow();
        return;
      }
      var deadline = channel.eventLoop().schedule(channel::closeNow, LINGER_SECONDS, SECONDS);
      channel.closeFuture().addListener(closed -> deadline.cancel(false));
    } else {
      channel.closeNow();
    }
  }
}
