package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.command.Engine;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.NoJournal;
import dev.millrace.broker.internal.journal.chronicle.ChronicleJournal;
import dev.millrace.broker.time.Clock;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Chooses a {@link Broker}'s storage, settings, clock and random numbers. */
public final class BrokerBuilder {
  private final Settings settings = new Settings();
  private @Nullable Journal journal;
  private @Nullable Host host;
  private @Nullable ClusterView cluster;
  private Supplier<RandomGenerator> random = BrokerBuilder::unpredictableRandom;
  private Clock clock = Clock.system();

  BrokerBuilder() {}

  /** Keeps the data in this directory. By default it is in memory only. */
  public BrokerBuilder directory(Path directory) {
    return config(Directives.DIR.name(), directory.toString());
  }

  /** Uses a journal that is not yet open, in place of a directory. The broker closes it. */
  public BrokerBuilder journal(Journal journal) {
    this.journal = journal;
    return this;
  }

  /**
   * Sets a directive of {@code redis.conf}, such as {@code config("appendfsync", "everysec")}.
   *
   * @throws IllegalArgumentException if the name is unknown or the value is not accepted
   */
  public BrokerBuilder config(String name, String value) {
    Setting<?> setting = Directives.find(name);
    if (setting == null) {
      throw new IllegalArgumentException("unknown setting '" + name + "'");
    }
    try {
      settings.set(setting, Bytes.text(value.getBytes(UTF_8)));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
    }
    return this;
  }

  /** Starts over from a copy of these settings. */
  public BrokerBuilder settings(Settings settings) {
    this.settings.replaceWith(settings);
    return this;
  }

  /** For Millrace's own standalone server. It is no part of the stable API. */
  public BrokerBuilder host(Host host) {
    this.host = host;
    return this;
  }

  /** For Millrace's own cluster nodes. It is no part of the stable API. */
  public BrokerBuilder replicaOf(ClusterView cluster) {
    this.cluster = cluster;
    return this;
  }

  /** By default, the system's. */
  public BrokerBuilder clock(Clock clock) {
    this.clock = clock;
    return this;
  }

  /** Makes random replies and the order of keys repeatable. By default they differ in each run. */
  public BrokerBuilder seed(long seed) {
    random = () -> new SplittableRandom(seed);
    return this;
  }

  /** As {@link #seed}, with a generator that the broker alone uses, from one thread at a time. */
  public BrokerBuilder random(RandomGenerator generator) {
    random = () -> generator;
    return this;
  }

  /** Starts the broker, recovering what is stored. */
  public Broker build() {
    Settings chosen = completeSettings();
    Engine engine = new Engine(clock, random.get(), journalFor(chosen), chosen);
    if (cluster != null) {
      engine.router().join(cluster);
    }
    Families.install(engine, host);
    engine.start();
    return new Broker(engine);
  }

  /**
   * Clients see some random numbers, and others seed the hash tables. One generator's output would
   * give its state away; the sum of two does not.
   */
  private static RandomGenerator unpredictableRandom() {
    SecureRandom seeds = new SecureRandom();
    SplittableRandom first = new SplittableRandom(seeds.nextLong());
    SplittableRandom second = new SplittableRandom(seeds.nextLong()).split();
    return () -> first.nextLong() + second.nextLong();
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
