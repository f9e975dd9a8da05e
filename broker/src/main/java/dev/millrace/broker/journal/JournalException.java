package dev.millrace.broker.journal;

/** The data directory cannot be used. The message names the cause and is meant for an operator. */
public final class JournalException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public JournalException(String message) {
    super(message);
  }

  public JournalException(String message, Throwable cause) {
    super(message, cause);
  }
}
