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
final class ConnectionLimits {
  final ConnectionMemory memory;

  private final Engine engine;
  private final Session session;
  private final Output output;
  private final ClientSocket channel;
  private final OutputBufferLimit outputLimit;

  /** Whether output was dropped because all clients together take too much. */
  private boolean overTotalLimit;

  private boolean closed;

  ConnectionLimits(Engine engine, Session session, Output output, ClientSocket channel) {
    this.engine = engine;
    this.session = session;
    this.output = output;
    this.channel = channel;
    outputLimit = new OutputBufferLimit(engine);
    memory =
        new ConnectionMemory(
            engine.clientMemory().open(channel.baseBytes(), this::evict), output, channel);
  }

  /** Whether output may have been dropped, so that no further command may run. */
  boolean isBroken() {
    return overTotalLimit || outputLimit.isTripped();
  }

  /** Whether the last check found the soft limit passed. Any thread may call. */
  boolean isOverSoftLimit() {
    return outputLimit.isOverSoftLimit();
  }

  /**
   * Is called before the output takes more memory. It may refuse the command or drop the output,
   * but leaves closing to {@link #enforce}, because a session cannot close in the middle of a reply
   * or of a publish.
   */
  void checkGrowth() {
    refuseOversizedReply();
    memory.countSession(session);
    overTotalLimit |= memory.isRunningAway();
    if (isOutputTooLarge() || overTotalLimit) {
      output.writer.abandon();
    }
  }

  void enforce() {
    if (!closed && isOutputTooLarge()) {
      report(
          Counter.CLIENT_OUTPUT_BUFFER_LIMIT_DISCONNECTIONS,
          "its unread output is too large (client-output-buffer-limit)");
      session.client().disconnect(false);
    } else if (overTotalLimit) {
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

  /**
   * Says whether the input is over its limit, and logs that. The caller must then close the
   * connection. Only the loop may call.
   */
  boolean reportsInputOverrun(Input input) {
    boolean over = input.isOverLimit();
    if (over) {
      report(
          Counter.CLIENT_QUERY_BUFFER_LIMIT_DISCONNECTIONS,
          "its unprocessed input is too large (client-query-buffer-limit)");
    }
    return over;
  }

  /** Notes that the connection has been closed, so that no limit is reported for it any more. */
  void close() {
    closed = true;
    memory.close();
  }

  private void refuseOversizedReply() {
    long replyBytes = output.writtenBytes() - session.replyStartBytes();
    if (replyBytes > engine.settings().heap().replyBytes()
        && !isBroken()
        && engine.dispatcher().mayAbandonReply(session)) {
      output.writer.retract(replyBytes);
      memory.countSession(session);
      throw Scratch.noRoom();
    }
  }

  private boolean isOutputTooLarge() {
    return outputLimit.check(output.unsentBytes(), session.isListening());
  }

  private void report(Counter counter, String reason) {
    engine.traffic().count(counter).increment();
    LoggerFactory.getLogger(Connection.class).warn("Closing {}: {}", channel.peerName(), reason);
  }
}
