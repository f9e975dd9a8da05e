package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.engine.Dispatcher;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.Traffic.Counter;
import dev.millrace.server.codec.ProtocolException;
import dev.millrace.server.connection.SocketClient.State;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Moves one socket's requests to the engine, and its replies back.
 *
 * <p>An event, such as new input or a reply that has become durable, only {@linkplain #wake wakes}
 * the connection. Its {@link ConnectionLoop} then <i>visits</i> it in three phases: {@link
 * #prepare} parses, {@link #run} executes with the engine held, and {@link #flush} sends. Only that
 * loop may call, unless a method says otherwise. The engine calls the connection's {@link
 * SocketClient}.
 */
final class Connection {
  /** How long a closing connection waits for a peer that takes none of its last output. */
  private static final long DRAIN_TIMEOUT_NANOS = SECONDS.toNanos(30);

  private static final String LOST =
      "MISCONF Storage failed, so unanswered commands may or may not have taken effect";

  private final ConnectionLoop loop;
  private final Engine engine;
  private final ClientSocket channel;
  private final SocketClient client;
  private final Session session;
  private final Input input;
  private final Output output;
  private final ConnectionLimits limits;
  private final ConnectionMemory memory;
  private final Backpressure backpressure;
  private final IdleTimer idleTimer = new IdleTimer();

  /** Is set from a wake-up until the visit's flush, so that no visit begins inside another. */
  private final AtomicBoolean woken = new AtomicBoolean();

  private volatile long receivedBytes;
  private @Nullable String lastError;
  private boolean inputEnded;
  private boolean socketClosing;
  private boolean running;

  /** Whether the loop will wake this connection when more of the journal is durable. */
  boolean awaitingJournal;

  /** Opens the session. The engine is held. */
  Connection(ConnectionLoop loop, Engine engine, ClientSocket channel) {
    this.loop = loop;
    this.engine = engine;
    this.channel = channel;
    input = new Input(engine.settings(), loop.blocks);
    client = new SocketClient(this, loop, engine, channel);
    session = client.session;
    output = client.output;
    limits = client.limits;
    memory = limits.memory;
    backpressure = new Backpressure(input, output, channel);
    engine.sessions().accounts().greet(session);
    input.updateLimits(session);
  }

  /** Any thread may call. */
  long receivedBytes() {
    return receivedBytes;
  }

  /** Closes the session, as {@link SocketClient#disconnect} does. The engine is held. */
  void disconnect(boolean orderly) {
    client.disconnect(orderly);
  }

  /** Asks for a visit. Any thread may call. */
  void wake() {
    if (claimVisit()) {
      loop.post(this);
    }
  }

  /** Returns false if a visit is due or under way. Otherwise the caller must arrange one. */
  boolean claimVisit() {
    return !woken.get() && woken.compareAndSet(false, true);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes it.
  void receive(ByteBuf bytes) {
    if (client.isOpen()) {
      receivedBytes += bytes.readableBytes();
      idleTimer.restart();
      engine.traffic().count(Counter.TOTAL_NET_INPUT_BYTES).add(bytes.readableBytes());
      engine.traffic().count(Counter.TOTAL_READS_PROCESSED).increment();
      input.append(bytes);
      memory.countInput(input.heldBytes());
      if (memory.isRunningAway()) {
        engine.run(limits::evict);
        input.discard();
      }
      wake();
    }
  }

  /**
   * Signs in the user that the peer's certificate names. The handshake ends before any command
   * arrives.
   */
  void signIn(String certifiedUser) {
    engine.run(
        () -> {
          engine.sessions().accounts().signInByCertificate(session, certifiedUser);
          input.updateLimits(session);
        });
  }

  /** The peer will send no more, and may or may not still be reading. */
  void endInput() {
    inputEnded = true;
    // This cannot wait for a visit: another client could push an element first, and it would be
    // popped for this one, which has gone.
    if (client.isBlocked() && client.isOpen()) {
      engine.run(() -> client.disconnect(true));
    }
    wake();
  }

  /** Returns how much work there is for {@link #run}, in commands. Zero means none. */
  int prepare() {
    if (!client.isOpen()) {
      return client.state() == State.ENDING ? 1 : 0;
    }
    if (mustWait()) {
      return inputEnded && client.isBlocked() ? 1 : 0;
    }
    int commands = input.parse();
    return commands == 0 && (inputEnded || input.failure() != null) ? 1 : commands;
  }

  /** Runs the prepared commands, or as many as fit the time slice. The engine is held. */
  void run() {
    Dispatcher dispatcher = engine.dispatcher();
    long maxUnsentBytes = backpressure.maxUnsentBytes();
    engine.clientMemory().enforce();
    running = true;
    try {
      while (client.isOpen() && !session.isBlocked() && !limits.isBroken()) {
        input.lookAhead(dispatcher, session);
        byte[][] command = output.unsentBytes() > maxUnsentBytes ? null : input.poll();
        if (command == null) {
          break;
        }
        dispatcher.execute(session, command);
        if (engine.slice().isOver()) {
          break;
        }
      }
    } finally {
      running = false;
    }
    input.updateLimits(session);
    if (session.isBlocked()) {
      // This cannot wait for the seal. Another client in this batch may end a pause, and so run
      // this client's slow script, during which the loop must see it as blocked.
      client.markBlocked();
    }
    if (limits.isBroken()) {
      limits.enforce();
    }
    memory.countInput(input.heldBytes());
    memory.countSession(session);
    engine.clientMemory().enforce();
    backpressure.commandsRan();
    if (client.isOpen()) {
      closeIfInputEnded();
    }
    if (client.state() == State.ENDING) {
      client.beginDraining();
      idleTimer.restart();
    }
  }

  /** Sends what is durable, and decides what to wait for next. */
  void flush() throws IOException {
    woken.set(false);
    if (client.state() == State.ABORTED) {
      abort();
    } else if (!socketClosing) {
      send();
    }
    if (client.isOpen()) {
      regulateInput();
    } else if (client.state() == State.ENDING) {
      wake();
    } else if (input.heldBytes() > 0) {
      input.discard();
      channel.config().setAutoRead(true);
    }
    memory.countInput(input.heldBytes());
    if (engine.clientMemory().isExceeded()) {
      engine.run(engine.clientMemory()::enforce);
    }
  }

  /** Takes in and runs whatever the peer has sent so far, including the end of its input. */
  void catchUp() {
    // The end of the input may show only to the read after its last bytes.
    for (int reads = 0; reads < 2; reads++) {
      poll();
      loop.serveOthers();
    }
  }

  /** Reads and writes what the socket allows now, unless this connection's script is running. */
  void poll() {
    if (!running) {
      channel.poll();
    }
  }

  /** Applies the limits that depend on time. It is called about once a second. */
  void checkTimeouts(long nowNanos, long idleLimitNanos) {
    input.trim();
    long idleNanos = idleTimer.sampleNanos(nowNanos, output.sentBytes());
    if (!client.isOpen()) {
      if (client.state() == State.DRAINING && idleNanos > DRAIN_TIMEOUT_NANOS && !awaitingJournal) {
        abort();
      }
    } else if (limits.isOverSoftLimit()) {
      engine.run(limits::enforce);
    } else if (idleLimitNanos > 0 && idleNanos >= idleLimitNanos && !awaitingJournal) {
      engine.run(this::closeUnlessWaiting);
      idleTimer.restart();
    }
  }

  /** Closes the session and the socket at once. The engine is not held. */
  void abort() {
    input.discard();
    if (client.isOpen() || client.state() == State.ENDING) {
      engine.run(() -> client.disconnect(false));
    }
    memory.close();
    socketClosing = true;
    channel.closeNow();
  }

  /** The engine is not held. */
  void fail(Throwable cause) {
    if (!(cause instanceof IOException)) {
      LoggerFactory.getLogger(Connection.class).error("Closing {}", channel.peerName(), cause);
    }
    abort();
  }

  private void send() throws IOException {
    // The state is read before the release, so that draining means that nothing is sealed after it.
    boolean draining = client.state() == State.DRAINING;
    Durability rest = output.release(engine.journal());
    if (rest == Durability.PENDING) {
      loop.awaitJournal(this, output.awaitedPosition());
    } else if (rest == Durability.LOST) {
      // A cluster's clients look for the new leader when a connection just ends.
      lastError = engine.journal().replication() == null ? LOST : null;
      if (client.isOpen()) {
        engine.run(() -> client.disconnect(true));
      }
    }
    long sentBefore = output.sentBytes();
    boolean sentAll = output.send(channel);
    if (output.sentBytes() > sentBefore) {
      engine.traffic().count(Counter.TOTAL_NET_OUTPUT_BYTES).add(output.sentBytes() - sentBefore);
      engine.traffic().count(Counter.TOTAL_WRITES_PROCESSED).increment();
    }
    if (!sentAll) {
      if (channel.isWritable()) {
        wake();
      }
    } else if (draining && rest != Durability.PENDING && !socketClosing) {
      socketClosing = true;
      GracefulClose.begin(channel, lastError, !loop.isStopping());
    }
  }

  private void regulateInput() {
    if (limits.reportsInputOverrun(input)) {
      abort();
      return;
    }
    backpressure.regulateReading(client.isBlocked());
    if ((!input.isExhausted() || inputEnded) && !mustWait()) {
      wake();
    }
  }

  private boolean mustWait() {
    return client.isBlocked() || backpressure.holdsCommands();
  }

  private void closeIfInputEnded() {
    ProtocolException failure = session.isBlocked() ? null : input.failure();
    if (failure != null) {
      lastError = failure.reply();
      if (lastError == null) {
        loop.reportHttp(channel.peerName());
      }
    }
    if (failure != null || (inputEnded && (session.isBlocked() || input.isExhausted()))) {
      client.disconnect(true);
    }
  }

  private void closeUnlessWaiting() {
    if (!session.isBlocked() && !session.isListening()) {
      client.disconnect(false);
    }
  }
}
