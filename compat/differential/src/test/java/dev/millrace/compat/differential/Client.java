package dev.millrace.compat.differential;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One of a scenario's connections to one server.
 *
 * <p>It never decides by waiting that nothing more will come: it asks the server whether it is
 * blocked, and finds the end of its pushes with a PING.
 */
final class Client implements AutoCloseable {
  private static final Pattern BLOCKED_FLAG = Pattern.compile(" flags=\\w*b");

  private final Server server;
  private final Connection connection;
  private final String id;
  private final List<Frame> received = new ArrayList<>();
  private final List<Command> queued = new ArrayList<>();
  private Command command = Output.NO_COMMAND;
  private @Nullable Frame reply;
  private boolean waiting;
  private boolean inTransaction;
  private boolean mayGetPushes;
  private boolean mayTrack;

  Client(Server server, int protocol) throws IOException {
    this.server = server;
    connection = server.connect();
    id = connection.call("HELLO", Integer.toString(protocol)).asMap().get("id").text();
  }

  static boolean changesSubscriptions(Command command) {
    return command.name().endsWith("subscribe");
  }

  boolean isBlocked() {
    return waiting;
  }

  boolean isBlockedOnStreams() {
    return waiting && command.is("xread");
  }

  boolean mayTrack() {
    return mayTrack;
  }

  boolean isInTransaction() {
    return inTransaction;
  }

  /** Returns the reply, or null if the command blocks. */
  @Nullable Frame run(Command next) throws IOException {
    command = next;
    reply = null;
    waiting = true;
    mayTrack |= next.has("tracking");
    mayGetPushes |= changesSubscriptions(next) || mayTrack;
    connection.send(next);
    awaitReplyOrBlock();
    return reply;
  }

  /** Hands over all that has come since the last call. */
  Output collect() throws IOException {
    awaitReplyOrBlock();
    if (waiting) {
      return new Output(command, List.of(), true, List.of());
    }
    if (mayGetPushes && !inTransaction) {
      received.addAll(connection.drain());
    }
    List<Command> ran = command.is("exec") ? List.copyOf(queued) : List.of();
    Output output = new Output(command, ran, false, List.copyOf(received));
    command = Output.NO_COMMAND;
    received.clear();
    if (!inTransaction) {
      queued.clear();
    }
    return output;
  }

  private void awaitReplyOrBlock() throws IOException {
    boolean mayStayBlocked =
        command.name().matches("b.*|xread.*") && !Taming.timesOutAtOnce(command);
    Instant deadline = Instant.now().plus(Connection.PATIENCE);
    while (waiting) {
      if (!mayStayBlocked || connection.hasInput() || Instant.now().isAfter(deadline)) {
        receive(connection.read());
      } else if (BLOCKED_FLAG.matcher(server.describeClient(id)).find()) {
        return;
      }
    }
  }

  private void receive(Frame frame) {
    received.add(frame);
    if (frame.isPush() && (inTransaction || !changesSubscriptions(command))) {
      return;
    }
    reply = frame;
    waiting = false;
    if (inTransaction && frame.equals(Frame.scalar('+', "QUEUED"))) {
      queued.add(command);
    } else if (command.is("exec")
        || (command.is("multi", "discard", "reset") && !frame.isError())) {
      inTransaction = command.is("multi");
    }
  }

  /** Returns once the server has forgotten the connection, with its waits and subscriptions. */
  @Override
  public void close() throws IOException {
    connection.close();
    Instant deadline = Instant.now().plus(Connection.PATIENCE);
    while (!server.describeClient(id).isEmpty()) {
      if (Instant.now().isAfter(deadline)) {
        throw new IOException("The server keeps a closed connection: " + server.describeClient(id));
      }
    }
  }
}
