package dev.millrace.client.transport;

import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelProgressiveFuture;
import io.netty.channel.ChannelProgressiveFutureListener;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.PromiseNotifier;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What has crossed one socket. It tells a large value on a slow network from silence. */
final class TrafficMeter {
  /** A smaller write is over too soon to be worth following. */
  private static final int LARGE_WRITE_BYTES = 8 << 10;

  final AtomicLong reads = new AtomicLong();

  /** The bytes of large writes that have left so far. */
  final AtomicLong sentBytes = new AtomicLong();

  /** The thread that serves the socket. It is known from the first write on. */
  volatile @Nullable EventLoop eventLoop;

  /** Lettuce does not say which channel a connection has, so its commands bring the counters. */
  static void meter(Channel channel) {
    Meter meter = new Meter();
    channel.pipeline().addFirst(meter);
    channel
        .pipeline()
        .addLast(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(ChannelHandlerContext context, Object item, ChannelPromise done) {
                if (item instanceof RedisCommand<?, ?, ?> sent
                    && CommandWrapper.unwrap(sent) instanceof WireCommand command) {
                  meter.traffic = command.traffic;
                  command.traffic.eventLoop = channel.eventLoop();
                  context.pipeline().remove(this);
                }
                var unused = context.write(item, done);
              }
            });
  }

  private static final class Meter extends ChannelDuplexHandler {
    TrafficMeter traffic = new TrafficMeter();

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      traffic.reads.incrementAndGet();
      context.fireChannelRead(bytes);
    }

    @Override
    public void write(ChannelHandlerContext context, Object item, ChannelPromise done) {
      boolean large = item instanceof ByteBuf bytes && bytes.readableBytes() > LARGE_WRITE_BYTES;
      var unused = context.write(item, large ? following(context, done) : done);
    }

    /** Lettuce would log a reset as unexpected. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      if (cause instanceof IOException) {
        var unused = context.close();
      } else {
        context.fireExceptionCaught(cause);
      }
    }

    private ChannelPromise following(ChannelHandlerContext context, ChannelPromise done) {
      return context
          .newProgressivePromise()
          .addListener(new PromiseNotifier<>(false, done.unvoid()))
          .addListener(
              new ChannelProgressiveFutureListener() {
                private long counted;

                @Override
                public void operationProgressed(
                    ChannelProgressiveFuture write, long progress, long total) {
                  traffic.sentBytes.addAndGet(progress - counted);
                  counted = progress;
                }

                @Override
                public void operationComplete(ChannelProgressiveFuture write) {}
              });
    }
  }
}
