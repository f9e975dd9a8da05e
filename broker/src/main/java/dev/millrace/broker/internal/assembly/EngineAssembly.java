package dev.millrace.broker.internal.assembly;

import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.NoJournal;
import dev.millrace.broker.internal.journal.chronicle.ChronicleJournal;
import dev.millrace.broker.time.Clock;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The parts of an engine that is yet to start. Each broker's builder has one, and Millrace's own
 * modules reach it there to choose the parts that users cannot:
 *
 * <pre>{@code
 * Broker.builder().customize(EngineAssembly.class, parts -> parts.journal(journal)).build()
 * }</pre>
 */
public final class EngineAssembly {
  private final Settings settings = new Settings();
  private @Nullable Journal journal;
  private @Nullable Host host;
  private @Nullable ClusterView cluster;

  /** The settings so far. An engine starts with a copy of them. */
  public Settings settings() {
    return settings;
  }

  /** Starts over from a copy of these settings. */
  public EngineAssembly settings(Settings settings) {
    this.settings.replaceWith(settings);
    return this;
  }

  /** Uses a journal that is not yet open, in place of a directory. The engine closes it. */
  public EngineAssembly journal(Journal journal) {
    this.journal = journal;
    return this;
  }

  /** Names the standalone process that the engine runs in. An embedded engine has none. */
  public EngineAssembly host(Host host) {
    this.host = host;
    return this;
  }

  /** Makes the engine a replica in a cluster. */
  public EngineAssembly replicaOf(ClusterView cluster) {
    this.cluster = cluster;
    return this;
  }

  /** Starts a new engine, recovering what is stored. */
  public Engine start(Clock clock, RandomGenerator random) {
    Settings chosen = completeSettings();
    Engine engine = new Engine(clock, random, journalFor(chosen), chosen);
    if (cluster != null) {
      engine.router().join(cluster);
    }
    Families.install(engine, host);
    engine.start();
    return engine;
  }

  /** Unlike a server, a broker stores nothing unless it is told to. */
  private Settings completeSettings() {
    Settings chosen = settings.copy();
    if (cluster != null) {
      chosen.set(Directives.CLUSTER_ENABLED, "yes");
    }
    if (journal == null ? !chosen.isGiven(Directives.DIR) : !journal.keepsRecords()) {
      if (!chosen.isGiven(Directives.APPENDONLY)) {
        chosen.set(Directives.APPENDONLY, "no");
      }
      if (!chosen.isGiven(Directives.SAVE)) {
        chosen.set(Directives.SAVE, "");
      }
    }
    return chosen;
  }

  private Journal journalFor(Settings chosen) {
    if (journal != null) {
      return journal;
    }
    return chosen.isDurable()
        ? new ChronicleJournal(chosen.path(Directives.DIR), chosen.syncPolicy())
        : new NoJournal();
  }
}
