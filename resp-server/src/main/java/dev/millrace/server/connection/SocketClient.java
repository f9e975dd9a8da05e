package dev.millrace.server.connection;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.ClientDetails;
import dev.millrace.broker.internal.session.Session;
import java.util.concurrent.Future;

/**
 * A {@link Connection} as the engine sees it: where its replies go, and the means to close it. The
 * engine calls it from whichever thread holds the engine, so it never touches the socket. It notes
 * what has happened, and wakes the connection, whose event loop acts on that.
 */
final class SocketClient implements Client {
  /** How far the connection is in closing. */
  enum State {
    OPEN,
    /** The session is closed, but the thread that closed it may not have sealed its output. */
    ENDING,
    /** All output is sealed, and the socket closes once that is sent. */
    DRAINING,
    /** The socket closes without sending more. */
    ABORTED
  }

  final Output output = new Output(this::checkGrowth);
  final Session session;
  final ConnectionLimits limits;
  private final Connection connection;
  private final ConnectionLoop loop;
  private final Engine engine;
  private final ClientSocket channel;

  // These are written with the engine held, and the loop reads them without it.
  private volatile State state = State.OPEN;
  private volatile boolean blocked;

  /** Opens the session. The engine is held. */
  SocketClient(Connection connection, ConnectionLoop loop, Engine engine, ClientSocket channel) {
    this.connection = connection;
    this.loop = loop;
    this.engine = engine;
    this.channel = channel;
    session = engine.sessions().open(this);
    limits = new ConnectionLimits(engine, session, output, channel);
  }

  State state() {
    return state;
  }

  boolean isOpen() {
    return state == State.OPEN;
  }

  /** Whether the session was waiting in a blocking command when the engine was last released. */
  boolean isBlocked() {
    return blocked;
  }

  /** Notes that the session has blocked, before {@link #seal} would. The engine is held. */
  void markBlocked() {
    blocked = true;
  }

  /** Notes that this batch seals the last output of the closed session. The engine is held. */
  void beginDraining() {
    state = State.DRAINING;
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
      limits.memory.countSession(session);
      output.seal(position);
    }
  }

  @Override
  public void deliver() {
    connection.wake();
  }

  @Override
  public void disconnect(boolean orderly) {
    engine.sessions().close(session);
    if (!orderly) {
      state = State.ABORTED;
      limits.close();
      // The output is freed now, since one batch may close many clients before their loops run.
      output.writer.abandon();
    } else if (state == State.OPEN) {
      state = State.ENDING;
    }
    connection.wake();
  }

  @Override
  public Future<?> catchUp() {
    return channel.eventLoop().submit(connection::catchUp);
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
    return connection.receivedBytes();
  }

  @Override
  public ClientDetails details() {
    return new ClientDetails(
        channel.peerName(), channel.localName(), limits.memory.inputBytes(), output.unsentBytes());
  }

  private void checkGrowth() {
    limits.checkGrowth();
  }
}
