package dev.millrace.client.transport;

import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;

/**
 * Makes a connection that is reset look like one that was closed. On a reset, Lettuce would fail
 * the oldest unanswered command and send only the others again.
 */
final class ResetAsClose implements NettyCustomizer {
  @Override
  public void afterChannelInitialized(Channel channel) {
    channel
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                if (cause instanceof IOException) {
                  var unused = context.close();
                } else {
                  context.fireExceptionCaught(cause);
                }
              }
            });
  }
}
