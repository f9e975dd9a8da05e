package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.engine.Dispatcher;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.ClientDetails;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.Traffic.Counter;
import dev.millrace.server.codec.ProtocolException;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One socket's session.
 *
 * <p>Whatever happens to it only {@linkplain #wake wakes} it. Its loop then pays it a visit in
 * three steps: {@link #prepare}, {@link #run} with the engine held, and {@link #flush}. Apart from
 * those of {@link Client} and {@code wake}, only the loop may call its methods.
 */
final class Connection implements Client {
  private static final long HIGH_OUTPUT_BYTES = 1024 * 1024;
  private static final long HIGH_INPUT_BYTES = 256 * 1024;
  private static final long CLOSING_PATIENCE_NANOS = SECONDS.toNanos(30);
  private static final String LOST =
      "MISCONF Storage failed, so unanswered commands may or may not have taken effect";

  private enum State {
    OPEN,
    /** The session is closed, but the thread that closed it may not have sealed its output. */
    ENDING,
    /** All output is sealed, and the socket closes once that is sent. */
    DRAINING,
    /** The socket closes without sending more. */
    ABORTED
  }

  private final ConnectionLoop loop;
  private final Engine engine;
  private final ClientSocket channel;
  private final Idleness idleness = new Idleness();
  private final Input input;
  private final Output output = new Output(this::checkGrowth);
  private final Session session;
  private final Limits limits;
  private final Footprint footprint;

  /** Holds from a wake-up until the visit's flush, so no visit begins inside another. */
  private final AtomicBoolean woken = new AtomicBoolean();

  // Written with the engine held.
  private volatile State state = State.OPEN;
  private volatile boolean blocked;

  // The rest is written by the loop alone.

  /** Commands wait until this many bytes have been sent, since the output is high. */
  private long resumeAtSentBytes;

  private volatile long receivedBytes;
  private @Nullable String lastError;
  private boolean inputEnded;
  private boolean saidFarewell;
  private boolean running;

  /** Whether the loop will wake it when the journal moves on. */
  boolean awaitingJournal;

  /** Opens the session. The engine is held. */
  Connection(ConnectionLoop loop, Engine engine, ClientSocket channel) {
    this.loop = loop;
    this.engine = engine;
    this.channel = channel;
    input = new Input(engine.settings(), loop.blocks);
    session = engine.sessions().open(this);
    limits = new Limits(engine, session, output, channel);
    footprint = limits.footprint;
    engine.sessions().accounts().greet(session);
    input.follow(session);
  }

  @Override
  public ReplySink replies() {
    return output.writer;
  }

  @Override
  public void push(Message message) {
    loop.messages.write(message, output.writer);
  }

  @Override
  public boolean writeRaw(byte[] bytes, int length) {
    output.writer.raw(bytes, length);
    return true;
  }

  @Override
  public void useResp3(boolean resp3) {
    output.writer.useResp3(resp3);
  }

  @Override
  public boolean retractReply(long startBytes) {
    // Output that was dropped for its size has left the stream in the middle of a reply.
    if (state == State.ABORTED || limits.isBroken()) {
      return false;
    }
    output.writer.retract(output.writtenBytes() - startBytes);
    return true;
  }

  @Override
  public void seal(long position) {
    if (blocked != session.isBlocked()) {
      blocked = session.isBlocked();
    }
    limits.enforce();
    if (state != State.ABORTED) {
      footprint.countSession(session);
      output.seal(position);
    }
  }

  @Override
  public void deliver() {
    wake();
  }

  @Override
  public void disconnect(boolean orderly) {
    engine.sessions().close(session);
    if (!orderly) {
      state = State.ABORTED;
      limits.close();
      // Many may be closed in one batch, before their loop can drop them.
      output.writer.abandon();
    } else if (state == State.OPEN) {
      state = State.ENDING;
    }
    wake();
  }

  @Override
  public Future<?> catchUp() {
    return channel
        .eventLoop()
        .submit(
            () -> {
              // The end of the input may show only to the read after its last bytes.
              for (int reads = 0; reads < 2; reads++) {
                poll();
                loop.serveOthers();
              }
            });
  }

  @Override
  public void serveNeighbours() {
    // A script that a pause held back may be running on the timer thread.
    if (channel.eventLoop().inEventLoop()) {
      loop.serveOthers();
    }
  }

  @Override
  public boolean isInProcess() {
    return false;
  }

  @Override
  public long writtenBytes() {
    return output.writtenBytes();
  }

  @Override
  public long receivedBytes() {
    return receivedBytes;
  }

  @Override
  public ClientDetails details() {
    return new ClientDetails(
        channel.peerName(), channel.localName(), footprint.inputBytes(), output.unsentBytes());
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
    if (state == State.OPEN) {
      receivedBytes += bytes.readableBytes();
      idleness.interrupt();
      engine.traffic().count(Counter.TOTAL_NET_INPUT_BYTES).add(bytes.readableBytes());
      input.append(bytes);
      footprint.countInput(input.heldBytes());
      if (footprint.isRunningAway()) {
        engine.run(limits::evict);
        input.discard();
      }
      wake();
    }
  }

  /** It comes before any of the peer's commands. */
  void signIn(String certifiedUser) {
    engine.run(
        () -> {
          engine.sessions().accounts().signInByCertificate(session, certifiedUser);
          input.follow(session);
        });
  }

  /** The peer will send no more, and may or may not still be reading. */
  void endInput() {
    inputEnded = true;
    // Not left to a visit, before which a neighbour's push could be popped for this client.
    if (blocked && state == State.OPEN) {
      engine.run(() -> disconnect(true));
    }
    wake();
  }

  /** Returns how much work there is for {@link #run}, in commands. Zero means none. */
  int prepare() {
    if (state != State.OPEN) {
      return state == State.ENDING ? 1 : 0;
    }
    if (isHeldUp()) {
      return inputEnded && blocked ? 1 : 0;
    }
    int commands = input.parse();
    return commands == 0 && (inputEnded || input.failure() != null) ? 1 : commands;
  }

  /** Runs the prepared commands, or as many as fit the time slice. The engine is held. */
  void run() {
    Dispatcher dispatcher = engine.dispatcher();
    long highOutputBytes = highOutputBytes();
    engine.clientMemory().enforce();
    running = true;
    try {
      while (state == State.OPEN && !session.isBlocked() && !limits.isBroken()) {
        input.lookAhead(dispatcher, session);
        byte[][] command = output.unsentBytes() > highOutputBytes ? null : input.poll();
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
    input.follow(session);
    if (session.isBlocked()) {
      // Not left to the seal: a neighbour may end a pause first, and run this client's slow script.
      blocked = true;
    }
    if (limits.isBroken()) {
      limits.enforce();
    }
    footprint.countInput(input.heldBytes());
    footprint.countSession(session);
    engine.clientMemory().enforce();
    resumeAtSentBytes = output.sentBytes() + output.unsentBytes() - HIGH_OUTPUT_BYTES;
    if (state == State.OPEN) {
      endIfInputHas();
    }
    if (state == State.ENDING) {
      state = State.DRAINING;
      idleness.interrupt();
    }
  }

  /** Sends what is durable, and decides what to wait for next. */
  void flush() throws IOException {
    woken.set(false);
    if (state == State.ABORTED) {
      abort();
    } else if (!saidFarewell) {
      send();
    }
    if (state == State.OPEN) {
      regulateInput();
    } else if (state == State.ENDING) {
      wake();
    } else if (input.heldBytes() > 0) {
      input.discard();
      channel.config().setAutoRead(true);
    }
    footprint.countInput(input.heldBytes());
    if (engine.clientMemory().isExceeded()) {
      engine.run(engine.clientMemory()::enforce);
    }
  }

  /** Looks for input and for room to write, unless this is the connection whose script runs. */
  void poll() {
    if (!running) {
      channel.poll();
    }
  }

  /** Applies the limits that time alone can break. It is called about once a second. */
  void review(long nowNanos, long idleLimitNanos) {
    input.trim();
    long idleNanos = idleness.sampleNanos(nowNanos, output.sentBytes());
    if (state != State.OPEN) {
      if (state == State.DRAINING && idleNanos > CLOSING_PATIENCE_NANOS && !awaitingJournal) {
        abort();
      }
    } else if (limits.isOverSoftLimit()) {
      engine.run(limits::enforce);
    } else if (idleLimitNanos > 0 && idleNanos >= idleLimitNanos && !awaitingJournal) {
      engine.run(this::endUnlessWaiting);
      idleness.interrupt();
    }
  }

  /** Closes the session and the socket at once. The engine is not held. */
  void abort() {
    input.discard();
    if (state == State.OPEN || state == State.ENDING) {
      engine.run(() -> disconnect(false));
    }
    footprint.close();
    saidFarewell = true;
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
    // Read first: only then is it certain that nothing is sealed after the release.
    boolean draining = state == State.DRAINING;
    Durability rest = output.release(engine.journal());
    if (rest == Durability.PENDING) {
      loop.awaitJournal(this, output.awaitedPosition());
    } else if (rest == Durability.LOST) {
      // A cluster's clients look for the new leader when a connection just ends.
      lastError = engine.journal().replication() == null ? LOST : null;
      if (state == State.OPEN) {
        engine.run(() -> disconnect(true));
      }
    }
    long sentBefore = output.sentBytes();
    boolean sentAll = output.send(channel);
    engine.traffic().count(Counter.TOTAL_NET_OUTPUT_BYTES).add(output.sentBytes() - sentBefore);
    if (!sentAll) {
      if (channel.isWritable()) {
        wake();
      }
    } else if (draining && rest != Durability.PENDING && !saidFarewell) {
      saidFarewell = true;
      Farewell.begin(channel, lastError, !loop.isStopping());
    }
  }

  /**
   * Reading pauses only while the backlog is ours to work off. A peer that is blocked must be seen
   * to leave, and one that is not reading may be unable to until it has written everything.
   */
  private void regulateInput() {
    long held = input.heldBytes();
    if (limits.reportsInputOverrun(input)) {
      abort();
      return;
    }
    boolean backlog = !input.isExhausted();
    boolean pause = backlog && held > HIGH_INPUT_BYTES && !blocked && channel.isWritable();
    if (pause == channel.config().isAutoRead()) {
      channel.config().setAutoRead(!pause);
    }
    if ((backlog || inputEnded) && !isHeldUp()) {
      wake();
    }
  }

  private boolean isHeldUp() {
    return blocked
        || resumeAtSentBytes - output.sentBytes() > highOutputBytes() - HIGH_OUTPUT_BYTES;
  }

  /** Holding commands back saves nothing once they take more memory than their replies do. */
  private long highOutputBytes() {
    return channel.isWritable()
        ? HIGH_OUTPUT_BYTES
        : Math.max(HIGH_OUTPUT_BYTES, input.heldBytes());
  }

  private void endIfInputHas() {
    ProtocolException failure = session.isBlocked() ? null : input.failure();
    if (failure != null) {
      lastError = failure.reply();
      if (lastError == null) {
        loop.reportHttp(channel.peerName());
      }
    }
    if (failure != null || (inputEnded && (session.isBlocked() || input.isExhausted()))) {
      disconnect(true);
    }
  }

  private void endUnlessWaiting() {
    if (!session.isBlocked() && !session.isListening()) {
      disconnect(false);
    }
  }

  private void checkGrowth() {
    limits.checkGrowth();
  }
}
