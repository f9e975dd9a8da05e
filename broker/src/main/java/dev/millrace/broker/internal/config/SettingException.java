package dev.millrace.broker.internal.config;

/** Settings, or a file that they name, with which nothing can start. The message has no secret. */
public final class SettingException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  public SettingException(String message) {
    super(message);
  }
}
