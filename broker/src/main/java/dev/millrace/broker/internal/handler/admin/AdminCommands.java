package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.acl.DenialLog;
import dev.millrace.broker.internal.acl.SharedUsers;
import dev.millrace.broker.internal.acl.Users;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.script.Scripting;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Installs the families of this package. */
public final class AdminCommands {
  /** The flags of a command for operators. */
  static final Flag[] OPERATOR = {Flag.ADMIN, Flag.NOSCRIPT, Flag.LOADING, Flag.STALE};

  private final Engine engine;
  private final @Nullable Host host;
  private final long startedNanos;
  private final Timings timings;
  private final Snapshots snapshots;
  private final Users users;

  /** Starts what must work before any command is declared. An embedded broker has no host. */
  public AdminCommands(Engine engine, @Nullable Host host) {
    this.engine = engine;
    this.host = host;
    startedNanos = engine.clock().monotonicNanos();
    snapshots = new Snapshots(engine);
    timings = new Timings(engine);
    timings.start();
    LiveSettings.install(engine);
    users =
        new Users(engine, new DenialLog(engine, session -> ClientLine.of(engine, session).strip()));
    engine.sessions().useAccounts(users);
  }

  /** Installs {@code PING}, {@code HELLO} and the like. */
  public void installHandshake() {
    ConnectionCommands.install(engine, users);
  }

  public void installClientCommands() {
    ClientCommands.install(engine);
  }

  public void installRest(Scripting scripting) {
    HotKeyCommands hotKeys = HotKeyCommands.install(engine);
    Info info =
        new Info(engine, host, scripting, timings, snapshots, hotKeys, users.log(), startedNanos);
    timings.install();
    snapshots.install(scripting);
    info.install();
    SharedUsers sharedUsers = new SharedUsers(users);
    engine.sharedConfig().onAdopted(sharedUsers::adopt);
    AclCommands.install(engine, users, sharedUsers);
    ConfigCommands.install(
        engine, host, users, sharedUsers, timings::applySettings, info::resetStatistics);
    CommandCommands.install(engine);
    ServerCommands.install(engine, host, snapshots);
    WaitCommands.install(engine);
    ClusterCommands.install(engine);
    Monitors.install(engine);
    DebugCommand.install(engine);
  }

  /** For a command after which replies no longer match requests one to one. */
  static void requireSocket(Call call) {
    if (call.session().client().details().isInProcess()) {
      String name = call.spec().name().toUpperCase(Locale.ROOT).replace('|', ' ');
      throw new ErrorReply("ERR " + name + " needs a network connection");
    }
  }

  /** For a command that stores something although it changes no key. */
  static void requireWritable(Engine engine) {
    String refusal = engine.writeRefusal();
    if (refusal != null) {
      throw new ErrorReply(refusal);
    }
  }

  /** For a command that writes one of the operator's files. */
  static void requireWritableFile(Call call, Path file, String action) {
    Path directory = call.settings().path(Directives.DIR).toAbsolutePath().normalize();
    if (!file.startsWith(directory) && !isEnabled(call, Directives.ENABLE_PROTECTED_CONFIGS)) {
      throw new ErrorReply(
          "ERR "
              + action
              + ": it lies outside the data directory, so the server must be"
              + " started with enable-protected-configs yes or local");
    }
  }

  /** Whether a setting of {@code no}, {@code yes} or {@code local} lets this caller through. */
  static boolean isEnabled(Call call, Setting<String> gate) {
    return switch (call.settings().get(gate)) {
      case "yes" -> true;
      case "local" -> call.session().client().details().isLocal();
      default -> false;
    };
  }
}
