package dev.millrace.broker;

/** A command failed. The message is the error line that a Redis client would get. */
public final class BrokerException extends RuntimeException {
  static final String CLOSED = "ERR the broker or this connection is closed";
  static final String BROKEN =
      "ERR the command failed unexpectedly; the broker's log has the cause";

  static final String LOST =
      "MISCONF Storage failed, so this command may or may not have taken effect";

  private static final long serialVersionUID = 1L;

  private final String code;

  BrokerException(String line) {
    super(line);
    int space = line.indexOf(' ');
    code = space < 0 ? line : line.substring(0, space);
  }

  /** The line's first word, such as {@code WRONGTYPE} or {@code STALE}. */
  public String code() {
    return code;
  }
}
