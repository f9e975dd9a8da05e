package dev.millrace.server.connection;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Initializes Netty, which is half of a cold start, while another thread builds the broker. */
public final class NettyLoader {
  private static final String NO_UNSAFE = "io.netty.noUnsafe";
  private static final int FIRST_JAVA_THAT_WARNS_OF_UNSAFE = 24;

  private NettyLoader() {}

  /**
   * Join the result before using Netty: its classes can deadlock if two threads initialize them.
   */
  public static CompletableFuture<?> start() {
    // Netty 4.2 chooses this by itself. With 4.1 the JVM would print a warning into every build.
    if (Runtime.version().feature() >= FIRST_JAVA_THAT_WARNS_OF_UNSAFE) {
      System.getProperties().putIfAbsent(NO_UNSAFE, "true");
    }
    return CompletableFuture.supplyAsync(
        () -> List.of(ByteBufAllocator.DEFAULT, Unpooled.EMPTY_BUFFER),
        task -> new Thread(task, "millrace-netty-loader").start());
  }
}
