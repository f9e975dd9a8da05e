package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.ALLOW_BUSY;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.NO_MULTI;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.STALE;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.time.Clock;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Small commands about the server itself. */
final class ServerCommands {
  private static final Set<String> SHUTDOWN_OPTIONS =
      Set.of("nosave", "save", "now", "force", "abort");

  private ServerCommands() {}

  static void install(Engine engine, @Nullable Host host, Snapshots snapshots) {
    CommandTable.Family family = engine.commands().family(Group.SERVER);
    family
        .add("TIME", 1, call -> time(call, engine.clock()))
        .summary("Gives the Unix time, in seconds and microseconds.")
        .flags(LOADING, STALE, FAST);
    family
        .add("LOLWUT", -1, ServerCommands::lolwut)
        .syntax("[VERSION version:int]")
        .summary("Draws a millrace, and gives the version.")
        .flags(READONLY, FAST);
    family
        .add("ROLE", 1, call -> Roles.role(call, engine))
        .summary("Says whether this is a master or a replica, and names the others.")
        .flags(NOSCRIPT, LOADING, STALE, FAST)
        .categories(Category.ADMIN, Category.DANGEROUS);
    family
        .add("SHUTDOWN", -1, call -> shutDown(call, engine, host, snapshots))
        .syntax("[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]")
        .summary("Forces every write to disk, and ends a standalone server.")
        .flags(AdminCommands.OPERATOR)
        .flags(NO_MULTI, ALLOW_BUSY);
    family
        .container("MODULE")
        .summary("Reports on Redis modules, which Millrace cannot load.")
        .subcommand("LIST", 2, call -> call.reply().array(0))
        .summary("Lists the loaded modules, of which there are none.")
        .flags(ADMIN, NOSCRIPT);
  }

  private static void time(Call call, Clock clock) {
    long micros = clock.wallMicros();
    call.reply().array(2);
    call.reply().bulk(Longs.format(micros / 1_000_000));
    call.reply().bulk(Longs.format(micros % 1_000_000));
  }

  private static void lolwut(Call call) {
    if (call.is(1, "VERSION", 1)) {
      call.longArg(2);
    }
    Names.writeText(
        call.reply(),
        "~~~~~~\\ \\|/\n       -(o)-\n        /|\\ ~~~~~~\nMillrace "
            + Version.MILLRACE
            + ", as Redis ver. "
            + Version.REDIS
            + "\n");
  }

  private static void shutDown(Call call, Engine engine, @Nullable Host host, Snapshots snapshots) {
    Set<String> options =
        call.argsFrom(1).stream().map(Names::lowerCase).collect(Collectors.toSet());
    if (!SHUTDOWN_OPTIONS.containsAll(options)
        || options.containsAll(Set.of("save", "nosave"))
        || (options.contains("abort") && options.size() > 1)) {
      throw ErrorReply.syntax();
    }
    if (options.contains("abort")) {
      throw new ErrorReply("ERR No shutdown in progress.");
    }
    String busyError = call.status().busyError();
    if (busyError != null && !options.contains("nosave")) {
      throw new ErrorReply(busyError);
    }
    if (host == null) {
      throw new ErrorReply("ERR This broker is embedded, so only its application can close it");
    }
    if (options.contains("save")) {
      snapshots.saveBeforeShutdown();
    }
    if (busyError != null) {
      // Stopping the server would otherwise wait forever for the thread that runs the script.
      engine.abandonScript();
    }
    // There is no reply: the client sees its connection close.
    call.suspend();
    host.beginShutdown();
  }
}
