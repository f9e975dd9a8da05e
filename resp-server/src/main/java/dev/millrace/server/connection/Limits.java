package dev.millrace.server.connection;

import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.Traffic.Counter;
import org.slf4j.LoggerFactory;

/**
 * Cuts off a connection that takes too much memory, and says which limit it broke. Unless a method
 * says otherwise, only the engine's holder may call.
 */
final class Limits {
  final Footprint footprint;

  private final Engine engine;
  private final Session session;
  private final Output output;
  private final ClientSocket channel;
  private final OutputGuard guard;

  /** Whether output was dropped because all clients together take too much. */
  private boolean overran;

  private boolean closed;

  Limits(Engine engine, Session session, Output output, ClientSocket channel) {
    this.engine = engine;
    this.session = session;
    this.output = output;
    this.channel = channel;
    guard = new OutputGuard(engine);
    footprint =
        new Footprint(
            engine.clientMemory().open(channel.baseBytes(), this::evict), output, channel);
  }

  /** Whether output may have been dropped, so that no further command may run. */
  boolean isBroken() {
    return overran || guard.isTripped();
  }

  /** As of the last check. Any thread may call. */
  boolean isOverSoftLimit() {
    return guard.isOverSoftLimit();
  }

  /**
   * Only refuses the command or drops output: a session cannot close within a reply, or a walk over
   * subscribers.
   */
  void checkGrowth() {
    refuseOversizedReply();
    footprint.countSession(session);
    overran |= footprint.isRunningAway();
    if (isOutputTooLarge() || overran) {
      output.writer.abandon();
    }
  }

  void enforce() {
    if (!closed && isOutputTooLarge()) {
      report(
          Counter.CLIENT_OUTPUT_BUFFER_LIMIT_DISCONNECTIONS,
          "its unread output is too large (client-output-buffer-limit)");
      session.client().disconnect(false);
    } else if (overran) {
      evict();
    }
  }

  void evict() {
    if (!closed) {
      report(
          Counter.EVICTED_CLIENTS, "all clients together take too much memory (maxmemory-clients)");
      session.client().disconnect(false);
    }
  }

  /** If this returns true, the caller closes the connection. Only the loop may call. */
  boolean reportsInputOverrun(Input input) {
    boolean over = input.isOverLimit();
    if (over) {
      report(
          Counter.CLIENT_QUERY_BUFFER_LIMIT_DISCONNECTIONS,
          "its unprocessed input is too large (client-query-buffer-limit)");
    }
    return over;
  }

  /** The connection is cut off already, for whatever reason. */
  void close() {
    closed = true;
    footprint.close();
  }

  private void refuseOversizedReply() {
    long replyBytes = output.writtenBytes() - session.replyStartBytes();
    if (replyBytes > engine.settings().heap().replyBytes()
        && !isBroken()
        && engine.dispatcher().mayAbandonReply(session)) {
      output.writer.retract(replyBytes);
      footprint.countSession(session);
      throw Scratch.noRoom();
    }
  }

  private boolean isOutputTooLarge() {
    return guard.check(output.unsentBytes(), session.isListening());
  }

  private void report(Counter counter, String reason) {
    engine.traffic().count(counter).increment();
    LoggerFactory.getLogger(Connection.class).warn("Closing {}: {}", channel.peerName(), reason);
  }
}
