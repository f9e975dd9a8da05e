package dev.millrace.server.connection;

import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/** Makes NIO event loops, in a way that Netty 4.1 and 4.2 both support. */
public final class EventLoops {
  private EventLoops() {}

  /**
   * Only a group can make a loop. But a group listens for the end of its loops, which starts
   * Netty's global thread, and that outlives the server. So the real loops are taken out as they
   * are made, and the group is given dummy loops, which never start and hold nothing.
   */
  @SuppressWarnings("deprecation") // Its successor is missing from Netty 4.1.
  public static List<EventLoop> create(int count, ThreadFactory threads) {
    List<EventLoop> loops = new ArrayList<>();
    var unused =
        new io.netty.channel.nio.NioEventLoopGroup(count, threads) {
          @Override
          protected EventLoop newChild(Executor executor, Object... arguments) throws Exception {
            loops.add(super.newChild(executor, arguments));
            return new DefaultEventLoop(executor);
          }
        };
    return loops;
  }
}
