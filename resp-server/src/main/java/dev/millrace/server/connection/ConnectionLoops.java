package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.server.codec.MessageEncoder;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.LoggerFactory;

/** The threads that serve a server's connections. Any thread but those may call. */
public final class ConnectionLoops implements AutoCloseable {
  /** Scripts recurse on these threads. Only the part in use takes memory. */
  private static final long STACK_BYTES = 64L * 1024 * 1024;

  private static final long DRAIN_NANOS = SECONDS.toNanos(1);
  private static final long JOIN_NANOS = SECONDS.toNanos(5);

  final Vitals vitals;

  private final Settings settings;
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final AtomicInteger threadCount = new AtomicInteger();
  private final AtomicInteger acceptedCount = new AtomicInteger();
  private final List<EventLoop> eventLoops;
  private final List<ConnectionLoop> loops;
  private volatile boolean closing;

  public ConnectionLoops(Engine engine) {
    vitals = engine.vitals();
    settings = engine.settings();
    eventLoops = EventLoops.create(loopCount(settings), this::newThread);
    MessageEncoder messages = new MessageEncoder();
    loops = eventLoops.stream().map(loop -> new ConnectionLoop(engine, loop, messages)).toList();
  }

  /** Takes over a new socket. */
  void adopt(SocketChannel socket, SocketKind kind) throws IOException {
    if (socket.getLocalAddress() instanceof InetSocketAddress) {
      AcceptPolicy.configure(socket, settings);
    }
    int index = Math.floorMod(acceptedCount.getAndIncrement(), loops.size());
    loops.get(index).adopt(socket, kind);
  }

  /** Gives the connections a moment to send their output, then ends them and the threads. */
  @SuppressWarnings("FutureReturnValueIgnored") // The threads are joined instead.
  @Override
  public void close() {
    closing = true;
    loops.forEach(ConnectionLoop::stop);
    try {
      try {
        long deadlineNanos = System.nanoTime() + DRAIN_NANOS;
        for (ConnectionLoop loop : loops) {
          loop.awaitEmpty(deadlineNanos - System.nanoTime());
        }
      } finally {
        eventLoops.forEach(loop -> loop.shutdownGracefully(0, 0, SECONDS));
      }
      joinThreads();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void joinThreads() throws InterruptedException {
    long deadlineNanos = System.nanoTime() + JOIN_NANOS;
    for (Thread thread : threads) {
      NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
      if (thread.isAlive()) {
        LoggerFactory.getLogger(ConnectionLoops.class)
            .warn("{} is still running a command, and will end after it", thread.getName());
      }
    }
  }

  private Thread newThread(Runnable task) {
    String name = "millrace-io-" + threadCount.incrementAndGet();
    // Netty logs what ends a loop, and returns as if all were well.
    RuntimeException ended = new IllegalStateException(name + " has ended; see the log for why");
    Runnable work =
        () -> {
          task.run();
          if (!closing) {
            throw ended;
          }
        };
    Thread thread = new FastThreadLocalThread(null, vitals.guard(work), name, STACK_BYTES);
    threads.add(thread);
    return thread;
  }

  private static int loopCount(Settings settings) {
    if (settings.isGiven(Directives.IO_THREADS)) {
      return settings.ioThreads();
    }
    return Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 2));
  }
}
