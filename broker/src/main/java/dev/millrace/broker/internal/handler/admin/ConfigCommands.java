package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.acl.SharedUsers;
import dev.millrace.broker.internal.acl.Users;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.Overrides;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Secrets;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.SharedDirectives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** {@code CONFIG}. */
final class ConfigCommands {
  private static final Set<String> SECRET_SETTINGS =
      Set.of(
          "requirepass",
          "masterauth",
          "masteruser",
          "primaryauth",
          "primaryuser",
          "tls-key-file-pass",
          "tls-client-key-file-pass",
          "user");

  private final Engine engine;
  private final @Nullable Host host;
  private final Users users;
  private final SharedUsers sharedUsers;
  private final Runnable onChange;

  private ConfigCommands(
      Engine engine, @Nullable Host host, Users users, SharedUsers sharedUsers, Runnable onChange) {
    this.users = users;
    this.sharedUsers = sharedUsers;
    this.onChange = onChange;
    this.engine = engine;
    this.host = host;
  }

  static void install(
      Engine engine,
      @Nullable Host host,
      Users users,
      SharedUsers sharedUsers,
      Runnable onChange,
      Runnable resetStatistics) {
    ConfigCommands commands = new ConfigCommands(engine, host, users, sharedUsers, onChange);
    engine.sharedConfig().onAdopted(commands::adopt);
    Declaration config =
        engine
            .commands()
            .family(Group.SERVER)
            .container("CONFIG")
            .summary("Reads and changes settings.");
    config
        .subcommand("GET", -3, commands::get)
        .syntax("parameter...")
        .summary("Gives the settings that match the names or patterns.")
        .flags(AdminCommands.OPERATOR);
    config
        .subcommand("SET", -4, commands::set)
        .syntax("(parameter value)...")
        .summary("Changes all of the settings, or none.")
        .flags(AdminCommands.OPERATOR)
        .secrets(
            Secrets.afterWords(word -> SECRET_SETTINGS.contains(Names.lowerCase(word)) ? 1 : 0));
    config
        .subcommand(
            "RESETSTAT",
            2,
            call -> {
              resetStatistics.run();
              call.reply().ok();
            })
        .summary("Sets the counters of INFO to zero.")
        .flags(AdminCommands.OPERATOR);
    config
        .subcommand("REWRITE", 2, commands::rewrite)
        .summary("Saves the settings in the file that the server was started with.")
        .flags(AdminCommands.OPERATOR);
  }

  private void get(Call call) {
    Map<String, Setting<?>> found = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (byte[] pattern : call.argsFrom(2)) {
      Setting<?> named = Directives.find(Names.lowerCase(pattern));
      if (named != null) {
        found.putIfAbsent(Bytes.text(pattern), named);
        continue;
      }
      Predicate<String> matches = Names.matching(pattern);
      for (Setting<?> setting : Directives.all()) {
        setting.names().stream().filter(matches).forEach(name -> found.putIfAbsent(name, setting));
      }
    }
    found.values().removeIf(Directives::isRepeated);
    call.reply().map(found.size());
    found.forEach(
        (name, setting) -> {
          call.reply().bulk(name);
          call.reply().bulk(engine.settings().text(setting));
        });
  }

  private void set(Call call) {
    if (call.count() % 2 != 0) {
      throw ErrorReply.syntax();
    }
    Map<Setting<?>, String> values = requestedValues(call);
    // All values are checked before any takes effect, here or in a cluster.
    Settings changed = withValues(values);
    if (engine.sharedConfig().isShared()
        && values.keySet().stream().anyMatch(ConfigCommands::isShared)) {
      share(call, values);
      return;
    }

    boolean storesEvents = values.containsKey(Directives.NOTIFY_KEYSPACE_EVENTS);
    if (storesEvents) {
      AdminCommands.requireWritable(engine);
    }
    putIntoEffect(changed);
    if (values.containsKey(Directives.REQUIREPASS)) {
      users.applyRequirepass();
    }
    if (storesEvents) {
      LiveSettings.storeEventLetters(engine);
    }
    call.reply().ok();
  }

  private static boolean isShared(Setting<?> setting) {
    return setting == Directives.REQUIREPASS || SharedDirectives.contains(setting);
  }

  /** Changes the shared settings in the whole cluster, and then the others on this replica. */
  private void share(Call call, Map<Setting<?>, String> values) {
    Map<Setting<?>, String> local = new LinkedHashMap<>(values);
    local.keySet().removeIf(ConfigCommands::isShared);
    engine
        .sharedConfig()
        .change(
            call,
            before -> override(before, values),
            reply -> {
              putIntoEffect(withValues(local));
              reply.ok();
            });
  }

  private Overrides override(Overrides before, Map<Setting<?>, String> values) {
    Overrides after =
        before.changeSettings(
            texts ->
                values.forEach(
                    (setting, text) -> {
                      if (SharedDirectives.contains(setting)) {
                        texts.put(
                            setting.name(), wholeText(setting, texts.get(setting.name()), text));
                      }
                    }));
    // The password becomes a hash among the default user's rules, and is never stored itself.
    String password = values.get(Directives.REQUIREPASS);
    return password == null ? after : sharedUsers.requirePassword(after, password);
  }

  /** A list may be given in part, as one class of output limits is, and keeps the rest. */
  private String wholeText(Setting<?> setting, @Nullable String overridden, String text) {
    if (!setting.takesList()) {
      return text;
    }
    Settings whole = new Settings();
    whole.set(setting, overridden == null ? engine.settings().text(setting) : overridden);
    whole.set(setting, text);
    return whole.text(setting);
  }

  private void adopt(Overrides overrides) {
    Settings changed = engine.settings().copy();
    changed.override(overrides.settings());
    putIntoEffect(changed);
  }

  private Settings withValues(Map<Setting<?>, String> values) {
    Settings changed = engine.settings().copy();
    values.forEach((setting, text) -> change(changed, setting, text));
    return changed;
  }

  private void putIntoEffect(Settings changed) {
    engine.settings().replaceWith(changed);
    LiveSettings.apply(engine);
    onChange.run();
  }

  private static Map<Setting<?>, String> requestedValues(Call call) {
    Map<Setting<?>, String> values = new LinkedHashMap<>();
    for (int position = 2; position < call.count(); position += 2) {
      String name = Bytes.excerpt(call.arg(position));
      Setting<?> setting = Directives.find(name);
      if (setting == null || Directives.isRepeated(setting)) {
        throw new ErrorReply(
            "ERR Unknown option or number of arguments for CONFIG SET - '" + name + "'");
      }
      if (setting == Directives.DIR || setting == Directives.DBFILENAME) {
        throw failure(name, "can't set protected config");
      }
      if (setting.use() == Setting.Use.AT_START
          && !call.text(position + 1).equals(call.settings().text(setting))) {
        throw failure(name, "can't set immutable config");
      }
      if (values.put(setting, call.text(position + 1)) != null) {
        throw failure(name, "duplicate parameter");
      }
    }
    return values;
  }

  private void change(Settings settings, Setting<?> setting, String text) {
    boolean wasDurable = settings.isDurable();
    try {
      settings.set(setting, text);
    } catch (IllegalArgumentException e) {
      throw failure(setting.name(), String.valueOf(e.getMessage()));
    }
    if (!wasDurable && settings.isDurable() && !engine.journal().keepsRecords()) {
      throw failure(setting.name(), "a broker that started in memory only cannot begin to store");
    }
  }

  private void rewrite(Call call) {
    Path file = host == null ? null : host.configFile();
    if (host == null || file == null) {
      throw new ErrorReply("ERR The server is running without a config file");
    }
    AdminCommands.requireWritableFile(call, file, "Rewriting config file");
    Settings settings = engine.settings().copy();
    users.declareIn(settings);
    try {
      host.rewriteConfigFile(settings);
    } catch (IOException e) {
      throw new ErrorReply("ERR Rewriting config file: " + e);
    }
    call.reply().ok();
  }

  private static ErrorReply failure(String name, String cause) {
    return new ErrorReply(
        "ERR CONFIG SET failed (possibly related to argument '" + name + "') - " + cause);
  }
}
