package dev.millrace.server.junit;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What a server holds beside its keys: settings, users, scripts, functions and expiry routes. */
final class Checkpoint {
  private final Broker broker;
  private final Engine engine;
  private final Settings settings = new Settings();
  private final Runnable restoreUsers;
  private final Map<Integer, List<Reply>> routesByDatabase = new HashMap<>();
  private List<byte[]> scripts = List.of();
  private byte @Nullable [] functions;

  /**
   * Captures a new server. It runs no command, because that would install command families and slow
   * the start.
   */
  Checkpoint(Broker broker) {
    this.broker = broker;
    engine = broker.unwrap(Engine.class);
    settings.replaceWith(engine.settings());
    restoreUsers = engine.call(engine.sessions().accounts()::checkpoint);
  }

  /** Captures a server that has been used. */
  Checkpoint(Broker broker, LoadedScripts loaded) {
    this(broker);
    scripts = engine.call(loaded::sources);
    if (!broker.call("FUNCTION", "LIST").asList().isEmpty()) {
      functions = broker.call("FUNCTION", "DUMP").asBytes();
    }
    inEachDatabase(broker, (index, database) -> routesByDatabase.put(index, routesOf(database)));
  }

  void restore() {
    for (Setting<?> setting : Directives.all()) {
      if (!settings.get(setting).equals(engine.settings().get(setting))) {
        broker.call("CONFIG", "SET", setting.name(), Bytes.of(settings.text(setting)));
      }
    }
    engine.run(restoreUsers);
    broker.call("SCRIPT", "FLUSH");
    scripts.forEach(this::load);
    if (functions == null) {
      broker.call("FUNCTION", "FLUSH");
    } else {
      broker.call("FUNCTION", "RESTORE", functions, "FLUSH");
    }
    inEachDatabase(broker, this::restoreRoutes);
  }

  static void inEachDatabase(Broker broker, BiConsumer<Integer, Commands> action) {
    Engine engine = broker.unwrap(Engine.class);
    int count = engine.isCluster() ? 1 : engine.settings().databases();
    try (BrokerConnection connection = broker.connect()) {
      for (int index = 0; index < count; index++) {
        connection.call("SELECT", index);
        action.accept(index, connection);
      }
    }
  }

  private void load(byte[] script) {
    try {
      broker.call("SCRIPT", "LOAD", script);
    } catch (BrokerException ignored) {
      // It did not compile the first time either.
    }
  }

  private void restoreRoutes(int index, Commands database) {
    for (Reply route : routesOf(database)) {
      database.call("EXPIRY.ROUTE", "DEL", route.asList().get(0).asBytes());
    }
    for (Reply route : routesByDatabase.getOrDefault(index, List.of())) {
      // A route is listed as its name, pattern, queue and conditions.
      List<Object> words = new ArrayList<>(List.of("SET"));
      route.asList().subList(0, 3).forEach(word -> words.add(word.asBytes()));
      for (Reply condition : route.asList().get(3).asList()) {
        words.add("WHEN");
        condition.asList().forEach(word -> words.add(word.asBytes()));
      }
      database.call("EXPIRY.ROUTE", words.toArray());
    }
  }

  private static List<Reply> routesOf(Commands database) {
    return database.call("EXPIRY.ROUTE", "LIST").asList();
  }
}
