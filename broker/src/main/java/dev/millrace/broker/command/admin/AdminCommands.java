package dev.millrace.broker.command.admin;

import dev.millrace.broker.command.Engine;

/** Installs the families of this package. */
public final class AdminCommands {
  private AdminCommands() {}

  public static void install(Engine engine) {
    LiveSettings.install(engine);
    ConnectionCommands.install(engine);
  }
}
