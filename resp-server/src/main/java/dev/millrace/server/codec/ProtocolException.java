package dev.millrace.server.codec;

import org.jspecify.annotations.Nullable;

/** Input after which a connection cannot go on. */
public final class ProtocolException extends Exception {
  private static final long serialVersionUID = 1L;

  private final @Nullable String reply;

  private ProtocolException(String message, @Nullable String reply) {
    super(message, null, false, false);
    this.reply = reply;
  }

  static ProtocolException malformed(String cause) {
    return new ProtocolException(cause, "ERR Protocol error: " + cause);
  }

  static ProtocolException http() {
    return new ProtocolException("an HTTP request", null);
  }

  /** The error line for the client, or null if it speaks HTTP and is told nothing. */
  public @Nullable String reply() {
    return reply;
  }
}
