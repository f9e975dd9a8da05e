package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.config.Directives.AUTO_AOF_REWRITE_MIN_SIZE;
import static dev.millrace.broker.internal.config.Directives.AUTO_AOF_REWRITE_PERCENTAGE;
import static dev.millrace.broker.internal.config.Directives.NOTIFY_KEYSPACE_EVENTS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.NotifyFlag;

/**
 * Hands settings to the parts that do not read them for themselves.
 *
 * <p>It also stores {@code notify-keyspace-events}. Frameworks set that once, when they start, and
 * would silently miss every event after the broker restarts.
 */
final class LiveSettings {
  private static final String SECTION = "config";

  private LiveSettings() {}

  static void install(Engine engine) {
    Settings settings = engine.settings();
    boolean configured = settings.isGiven(NOTIFY_KEYSPACE_EVENTS);
    engine
        .storedState()
        .onRestored(
            () -> {
              byte[] stored =
                  engine.keyspace().metadata().section(SECTION).get(NOTIFY_KEYSPACE_EVENTS.name());
              if (stored != null && !configured) {
                settings.set(NOTIFY_KEYSPACE_EVENTS, Bytes.text(stored));
              }
              applyEventLetters(engine);
            });
    applyEventLetters(engine);
    applyStorageLimits(engine);
    engine.memory().configure();
  }

  static void apply(Engine engine) {
    applyEventLetters(engine);
    engine.journal().syncPolicy(engine.settings().syncPolicy());
    applyStorageLimits(engine);
    engine.memory().configure();
  }

  private static void applyStorageLimits(Engine engine) {
    Settings settings = engine.settings();
    engine
        .journal()
        .snapshotThreshold(
            settings.get(AUTO_AOF_REWRITE_MIN_SIZE),
            settings.get(AUTO_AOF_REWRITE_PERCENTAGE).intValue());
    engine.journal().diskLimit(settings.get(Directives.MAXDISK));
  }

  static void storeEventLetters(Engine engine) {
    byte[] letters = Bytes.of(engine.settings().get(NOTIFY_KEYSPACE_EVENTS));
    engine.keyspace().metadata().put(SECTION, NOTIFY_KEYSPACE_EVENTS.name(), letters);
  }

  private static void applyEventLetters(Engine engine) {
    engine.notifier().enableOnly(NotifyFlag.parse(engine.settings().get(NOTIFY_KEYSPACE_EVENTS)));
  }
}
