package dev.millrace.server.config;

/** The command line or a configuration file cannot be used. The message is one line. */
public final class ConfigException extends Exception {
  private static final long serialVersionUID = 1L;

  ConfigException(String place, String cause) {
    super((place + ": " + cause).replaceAll("\\p{Cntrl}", "?"));
  }
}
