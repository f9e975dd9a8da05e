package dev.millrace.client;

/**
 * Thrown by a handler to fail its job for good, whatever attempts remain. It counts as the cause of
 * another exception too.
 */
public class UnrecoverableException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UnrecoverableException(String reason) {
    super(reason);
  }

  public UnrecoverableException(String reason, Throwable cause) {
    super(reason, cause);
  }
}
