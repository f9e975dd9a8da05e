package dev.millrace.broker.command.admin;

import dev.millrace.broker.command.Call;
import dev.millrace.broker.command.Engine;
import dev.millrace.broker.command.Flag;
import dev.millrace.broker.config.Host;
import dev.millrace.broker.config.Setting;
import dev.millrace.broker.script.Scripting;
import org.jspecify.annotations.Nullable;

/** Installs the families of this package. */
public final class AdminCommands {
  /** The flags of a command for operators. */
  static final Flag[] OPERATOR = {Flag.ADMIN, Flag.NOSCRIPT, Flag.LOADING, Flag.STALE};

  private AdminCommands() {}

  /** The host is null for an embedded broker. */
  public static void install(Engine engine, @Nullable Host host, Scripting scripting) {
    Info info = new Info(engine, host, scripting);
    info.install();
    LiveSettings.install(engine);
    ConnectionCommands.install(engine);
    ClientCommands.install(engine);
    ConfigCommands.install(engine, host, info::resetStatistics);
  }

  /** Whether a setting of {@code no}, {@code yes} or {@code local} lets this caller through. */
  static boolean isEnabled(Call call, Setting<String> gate) {
    return switch (call.engine().settings().get(gate)) {
      case "yes" -> true;
      case "local" -> call.session().client().details().isLocal();
      default -> false;
    };
  }
}
