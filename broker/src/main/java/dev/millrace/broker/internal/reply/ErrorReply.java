package dev.millrace.broker.internal.reply;

/**
 * Ends a command with an error line. Throw it before any of the reply is written. It is an ordinary
 * outcome, so it carries no stack trace.
 */
public final class ErrorReply extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public static final String NOT_AN_INTEGER = "ERR value is not an integer or out of range";
  public static final String NOT_A_FLOAT = "ERR value is not a valid float";

  private final String line;

  /** The line starts with its code, such as {@code ERR}, and holds one byte in each char. */
  public ErrorReply(String line) {
    super(line, null, false, false);
    this.line = line;
  }

  public String line() {
    return line;
  }

  public static ErrorReply syntax() {
    return new ErrorReply("ERR syntax error");
  }

  public static ErrorReply wrongType() {
    return new ErrorReply("WRONGTYPE Operation against a key holding the wrong kind of value");
  }

  public static ErrorReply noSuchKey() {
    return new ErrorReply("ERR no such key");
  }

  public static ErrorReply wrongArity(String command) {
    return new ErrorReply("ERR wrong number of arguments for '" + command + "' command");
  }
}
