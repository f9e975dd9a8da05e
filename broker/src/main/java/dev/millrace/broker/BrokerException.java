package dev.millrace.broker;

import dev.millrace.broker.internal.engine.Engine;

/** A command failed. The message is the error line that a Redis client would get. */
public final class BrokerException extends RuntimeException {
  private static final String CLOSED = "ERR the broker or this connection is closed";
  private static final String LOST =
      "MISCONF Storage failed, so this command may or may not have taken effect";

  private static final long serialVersionUID = 1L;

  private final String code;

  BrokerException(String line) {
    super(line);
    int space = line.indexOf(' ');
    code = space < 0 ? line : line.substring(0, space);
  }

  /** The error for a connection that has ended, which names any failure of the broker. */
  static String closedLine(Engine engine) {
    return engine.vitals().cause() == null ? CLOSED : engine.closedError();
  }

  /** The error for a reply that will never be durable. */
  static String lostLine(Engine engine) {
    return engine.vitals().cause() == null ? LOST : engine.closedError();
  }

  /** The line's first word, such as {@code WRONGTYPE} or {@code STALE}. */
  public String code() {
    return code;
  }
}
