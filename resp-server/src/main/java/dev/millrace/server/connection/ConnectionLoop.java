package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.stats.Traffic;
import dev.millrace.server.codec.BlockPool;
import dev.millrace.server.codec.MessageEncoder;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/**
 * Serves the connections of one event loop.
 *
 * <p>Netty's pass over the ready sockets only collects bytes. It is followed by one task, called
 * the <i>turn</i>, which runs the commands of many connections while it holds the engine once. So
 * they share a journal record, and a subscriber gets all their messages in one write.
 *
 * <p>A slow script calls {@link #serveOthers} from inside a turn, which makes this class reentrant.
 * Therefore all work waits in this object's queues, not in Netty's or in local variables, and is
 * removed from its queue before it is done.
 *
 * <p>Only the loop's thread may call, unless a method says otherwise.
 */
final class ConnectionLoop {
  private static final int COMMANDS_PER_HOLD = 1024;
  private static final long MIN_POLL_GAP_NANOS = MILLISECONDS.toNanos(1);

  /** Shared by a server's loops, and guarded by the engine. */
  final MessageEncoder messages;

  final BlockPool blocks = new BlockPool();

  private final Engine engine;
  private final EventLoop eventLoop;
  private final TransferBuffer transfer = new TransferBuffer();
  private final Runnable turn;
  private final Runnable journalSignal = this::onJournalSettled;
  private final CountDownLatch emptied = new CountDownLatch(1);

  // Any thread may hand the loop work through these.
  private final Queue<ClientSocket> accepted = new ConcurrentLinkedQueue<>();
  private final Queue<Connection> woken = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean turnScheduled = new AtomicBoolean();
  private volatile boolean journalSettled;
  private volatile boolean stopRequested;

  private final Set<Connection> connections = new HashSet<>();
  private final Queue<Connection> toPrepare = new ArrayDeque<>();
  private final Queue<Connection> toRun = new ArrayDeque<>();
  private final Queue<Connection> toFlush = new ArrayDeque<>();
  private final Queue<Connection> awaitingJournal = new ArrayDeque<>();

  /** The lowest position that a connection waits for, and that which the journal will signal. */
  private long awaitedPosition = Long.MAX_VALUE;

  private long signalledPosition = Long.MAX_VALUE;

  private long nextPollNanos = System.nanoTime();
  private boolean timeoutCheckScheduled;
  private boolean reportedHttp;
  private boolean stopping;

  ConnectionLoop(Engine engine, EventLoop eventLoop, MessageEncoder messages) {
    this.messages = messages;
    this.engine = engine;
    this.eventLoop = eventLoop;
    // Netty would only log what a task throws, and leave its connections waiting for good.
    turn = engine.vitals().guard(this::turn);
  }

  /** Any thread may call, until {@link #stop}. */
  void adopt(SocketChannel socket, SocketKind kind) throws IOException {
    if (eventLoop.isShuttingDown()) {
      throw new ClosedChannelException();
    }
    accepted.add(kind.wrap(socket, transfer));
    scheduleTurn();
  }

  /** Any thread may call. */
  void post(Connection connection) {
    woken.add(connection);
    scheduleTurn();
  }

  /** Ends every connection once its output is sent. Any thread may call. */
  void stop() {
    stopRequested = true;
    scheduleTurn();
  }

  /** Waits until {@link #stop} has left no connection. Any other thread may call. */
  boolean awaitEmpty(long timeoutNanos) throws InterruptedException {
    return emptied.await(timeoutNanos, NANOSECONDS);
  }

  boolean isStopping() {
    return stopping;
  }

  /** Wakes the connection when the position has settled, or sooner. */
  void awaitJournal(Connection connection, long position) {
    if (!connection.awaitingJournal) {
      connection.awaitingJournal = true;
      awaitingJournal.add(connection);
    }
    awaitedPosition = Math.min(awaitedPosition, position);
  }

  /** Logs only the first HTTP request, because a web page can send any number. */
  void reportHttp(String peer) {
    if (!reportedHttp) {
      reportedHttp = true;
      LoggerFactory.getLogger(ConnectionLoop.class)
          .warn("Closing {}: it sent an HTTP request, which may be an attack by a web page", peer);
    }
  }

  /**
   * Polls the sockets and serves them, in place of Netty, while a slow script occupies this thread.
   */
  void serveOthers() {
    long startNanos = System.nanoTime();
    if (startNanos - nextPollNanos >= 0) {
      List.copyOf(connections).forEach(Connection::poll);
      // Polling thousands of sockets is slow, and the script must keep most of the time.
      long endNanos = System.nanoTime();
      nextPollNanos = endNanos + Math.max(MIN_POLL_GAP_NANOS, 4 * (endNanos - startNanos));
    }
    serve();
    askForJournalSignal();
  }

  private void onJournalSettled() {
    journalSettled = true;
    scheduleTurn();
  }

  private void scheduleTurn() {
    if (!turnScheduled.get() && turnScheduled.compareAndSet(false, true)) {
      try {
        eventLoop.execute(turn);
      } catch (RejectedExecutionException ignored) {
        // The loop has ended, and closed its sockets.
      }
    }
  }

  private void turn() {
    try {
      serve();
      // A second round serves those that the first has woken: subscribers, and clients no longer
      // blocked.
      serve();
      forceHere();
    } finally {
      askForJournalSignal();
      turnScheduled.set(false);
      if (hasPendingWork() && turnScheduled.compareAndSet(false, true)) {
        // Netty would run a plain task at once. It looks at the sockets before a scheduled one.
        var unused = eventLoop.schedule(turn, 0, NANOSECONDS);
      }
    }
  }

  /**
   * Forces the journal on this thread, unless more commands wait or its own has been asked to. Two
   * hand-overs between threads would take about as long as a quick force does.
   */
  private void forceHere() {
    if (awaitedPosition != Long.MAX_VALUE
        && signalledPosition == Long.MAX_VALUE
        && woken.isEmpty()) {
      engine.journal().forceIfQuick();
      if (engine.journal().durability(awaitedPosition) != Durability.PENDING) {
        journalSettled = true;
        flushBatch();
      }
    }
  }

  private void askForJournalSignal() {
    if (awaitedPosition < signalledPosition) {
      signalledPosition = awaitedPosition;
      engine.journal().whenSettled(awaitedPosition, journalSignal);
    }
  }

  private boolean hasPendingWork() {
    return !woken.isEmpty() || journalSettled || !accepted.isEmpty() || stopRequested != stopping;
  }

  private void serve() {
    // The flag is read first, so that the sockets accepted before the request are stopped too.
    boolean stop = stopRequested;
    for (ClientSocket channel = accepted.poll(); channel != null; channel = accepted.poll()) {
      admit(channel);
    }
    if (stop && !stopping) {
      stopping = true;
      engine.run(() -> connections.forEach(connection -> connection.disconnect(true)));
      reportIfEmpty();
    }
    for (Connection connection = woken.poll(); connection != null; connection = woken.poll()) {
      toPrepare.add(connection);
    }
    do {
      if (toRun.isEmpty()) {
        prepareBatch();
      }
      boolean usedUpSlice = runBatch();
      flushBatch();
      if (!toPrepare.isEmpty() || !toRun.isEmpty()) {
        // The disk can work while the next batch runs.
        askForJournalSignal();
      }
      if (usedUpSlice) {
        engine.giveWay();
      }
    } while (!toPrepare.isEmpty() || !toRun.isEmpty());
  }

  private void prepareBatch() {
    int commands = 0;
    while (commands < COMMANDS_PER_HOLD && !toPrepare.isEmpty()) {
      Connection connection = toPrepare.remove();
      int work = 0;
      try {
        work = connection.prepare();
      } catch (RuntimeException | VirtualMachineError failure) {
        connection.fail(failure);
      }
      (work == 0 ? toFlush : toRun).add(connection);
      commands += work;
    }
  }

  /** Holds the engine for one time slice at most, and says whether that was used up. */
  private boolean runBatch() {
    if (toRun.isEmpty()) {
      return false;
    }
    engine.enter();
    try {
      engine.slice().begin();
      while (!toRun.isEmpty() && !engine.slice().isOver()) {
        Connection connection = toRun.remove();
        try {
          connection.run();
        } catch (RuntimeException | VirtualMachineError failure) {
          connection.disconnect(false);
          LoggerFactory.getLogger(ConnectionLoop.class).error("Closing a connection", failure);
        }
        toFlush.add(connection);
      }
      return engine.slice().isOver();
    } finally {
      engine.exit();
    }
  }

  private void flushBatch() {
    if (journalSettled) {
      journalSettled = false;
      awaitedPosition = Long.MAX_VALUE;
      signalledPosition = Long.MAX_VALUE;
      for (int count = awaitingJournal.size(); count > 0; count--) {
        Connection connection = awaitingJournal.remove();
        connection.awaitingJournal = false;
        if (connection.claimVisit()) {
          toFlush.add(connection);
        }
      }
    }
    for (Connection connection = toFlush.poll(); connection != null; connection = toFlush.poll()) {
      try {
        connection.flush();
      } catch (IOException | RuntimeException | VirtualMachineError failure) {
        connection.fail(failure);
      }
    }
  }

  private void admit(ClientSocket channel) {
    // On this thread, registering is complete when the call returns.
    if (!eventLoop.register(channel).isSuccess()) {
      return;
    }
    String refusal =
        engine.call(
            () -> {
              String error = AcceptPolicy.refusal(engine, channel.peerHost());
              if (error == null) {
                track(new Connection(this, engine, channel), channel);
              }
              return error;
            });
    if (refusal != null) {
      engine.traffic().count(Traffic.Counter.REJECTED_CONNECTIONS).increment();
      GracefulClose.begin(channel, refusal, true);
    }
  }

  private void track(Connection connection, ClientSocket channel) {
    connections.add(connection);
    channel.pipeline().addLast(new ChannelEvents(connection));
    channel
        .closeFuture()
        .addListener(
            closed -> {
              connections.remove(connection);
              reportIfEmpty();
            });
    scheduleTimeoutCheck();
  }

  private void reportIfEmpty() {
    if (stopping && connections.isEmpty()) {
      emptied.countDown();
    }
  }

  private void scheduleTimeoutCheck() {
    if (!timeoutCheckScheduled && !connections.isEmpty()) {
      timeoutCheckScheduled = true;
      var unused = eventLoop.schedule(engine.vitals().guard(this::checkTimeouts), 1, SECONDS);
    }
  }

  private void checkTimeouts() {
    timeoutCheckScheduled = false;
    scheduleTimeoutCheck();
    long nowNanos = engine.clock().monotonicNanos();
    long idleLimitNanos = SECONDS.toNanos(engine.settings().idleTimeoutSeconds());
    List.copyOf(connections)
        .forEach(connection -> connection.checkTimeouts(nowNanos, idleLimitNanos));
  }
}
