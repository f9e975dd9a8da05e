package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Secrets;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.journal.JournalException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Declares the commands and the import. It uses lambdas, so that the other classes here are loaded
 * only when needed.
 */
public final class RdbCommands {
  private final Engine engine;
  private final Scripting scripting;
  private @Nullable Exports exports;
  private @Nullable Migrations migrations;
  private boolean lookedForFiles;

  private RdbCommands(Engine engine, Scripting scripting) {
    this.engine = engine;
    this.scripting = scripting;
  }

  public static void install(Engine engine, Scripting scripting) {
    RdbCommands commands = new RdbCommands(engine, scripting);
    commands.declarePayloads();
    commands.declareExport();
    if (engine.settings().isGiven(Directives.DIR)) {
      engine.storedState().onFirstStart(commands::importFiles);
      engine.storedState().onRestored(commands::reportUnreadFiles);
    }
  }

  private void declarePayloads() {
    CommandTable.Family keys = engine.commands().family(Group.GENERIC);
    keys.add("DUMP", 2, call -> Payloads.dump(call))
        .syntax("key")
        .summary("Gives a key's value as a payload for RESTORE.")
        .flags(Flag.READONLY)
        .key(KeyUse.READ);
    restoring(keys.add("RESTORE", -4, call -> Payloads.restore(call)))
        .summary("Makes a key from a payload that Millrace, Redis or Valkey dumped.");
    restoring(
            engine
                .commands()
                .family(Group.SERVER)
                .add("RESTORE-ASKING", -4, call -> Payloads.restore(call)))
        .summary("The same as RESTORE. MIGRATE sends it from a Redis Cluster.");
    keys.add("MIGRATE", -6, call -> migrations().start(call))
        .syntax(
            "host port:int key destination-db:int timeout:int [COPY] [REPLACE]"
                + " [AUTH password|AUTH2 (username password)] [KEYS key...]")
        .summary("Moves or copies keys to another server.")
        .flags(Flag.WRITE)
        .categories(Category.DANGEROUS)
        .keys(new KeySpec.Migrated(KeyUse.READ_DELETE))
        .secrets(Secrets.afterWords(KeySpec.Migrated::credentialsAfter));
    Declaration function = scripting.functionCommand();
    function
        .subcommand("DUMP", 2, call -> Payloads.dumpFunctions(call, scripting))
        .summary("Gives every library as a payload for FUNCTION RESTORE.")
        .flags(Flag.NOSCRIPT);
    function
        .subcommand("RESTORE", -3, call -> Payloads.restoreFunctions(call, scripting))
        .syntax("serialized-value [FLUSH|APPEND|REPLACE]")
        .summary("Stores all the libraries of a payload, or none.")
        .flags(Flag.WRITE, Flag.DENYOOM, Flag.NOSCRIPT);
  }

  private static Declaration restoring(Declaration command) {
    return command
        .syntax(
            "key ttl:int serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds:int] [FREQ frequency:int]")
        .flags(Flag.WRITE, Flag.DENYOOM)
        .categories(Category.KEYSPACE, Category.DANGEROUS)
        .key(KeyUse.OVERWRITE);
  }

  private Migrations migrations() {
    if (migrations == null) {
      migrations = Migrations.of(engine);
    }
    return migrations;
  }

  private void declareExport() {
    CommandTable.Family server = engine.commands().family(Group.SERVER);
    server
        .add("REPLCONF", -1, call -> exports().configure(call))
        .summary("Says what the following SYNC should send.")
        .flags(Flag.ADMIN, Flag.NOSCRIPT, Flag.LOADING, Flag.STALE, Flag.ALLOW_BUSY, Flag.STATEFUL);
    server
        .add("SYNC", 1, call -> exports().sync(call))
        .summary("Sends the data as an RDB file, and ends the connection.")
        .flags(Flag.ADMIN, Flag.NOSCRIPT, Flag.NO_ASYNC_LOADING, Flag.NO_MULTI, Flag.STATEFUL);
  }

  private Exports exports() {
    if (exports == null) {
      exports = new Exports(engine, scripting);
    }
    return exports;
  }

  private boolean importFiles() {
    lookedForFiles = true;
    List<Path> logs = existing(Directives.APPENDDIRNAME, Directives.APPENDFILENAME);
    if (!logs.isEmpty()) {
      throw new JournalException(
          logs.get(0)
              + " is Redis's AOF, which Millrace cannot import, and which may be newer than any RDB"
              + " file. Start Redis on it with 'appendonly yes', run 'redis-cli SAVE', stop Redis,"
              + " and move the AOF away. Millrace then imports the RDB file.");
    }
    List<Path> dumps = existing(Directives.DBFILENAME);
    dumps.forEach(file -> FileImport.run(file, engine, scripting));
    return !dumps.isEmpty();
  }

  private void reportUnreadFiles() {
    if (!lookedForFiles) {
      lookedForFiles = true;
      for (Path file :
          existing(Directives.DBFILENAME, Directives.APPENDDIRNAME, Directives.APPENDFILENAME)) {
        LoggerFactory.getLogger(RdbCommands.class)
            .warn("{} is not read, because the directory already holds Millrace's data", file);
      }
    }
  }

  @SafeVarargs
  private List<Path> existing(Setting<String>... names) {
    Settings settings = engine.settings();
    List<Path> files = new ArrayList<>();
    for (Setting<String> name : names) {
      Path file = settings.path(Directives.DIR).resolve(settings.path(name));
      if (!settings.get(name).isEmpty() && Files.exists(file)) {
        files.add(file);
      }
    }
    return files;
  }
}
