package dev.millrace.broker;

import dev.millrace.broker.command.Engine;
import dev.millrace.broker.journal.Journal;
import dev.millrace.broker.journal.NoJournal;
import dev.millrace.broker.journal.SyncPolicy;
import dev.millrace.broker.journal.chronicle.ChronicleJournal;
import dev.millrace.broker.time.Clock;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Chooses how a {@link Broker} stores its data, tells the time and draws random numbers. */
public final class BrokerBuilder {
  private Supplier<Journal> journal = NoJournal::new;
  private Supplier<SplittableRandom> random = SplittableRandom::new;
  private Clock clock = Clock.system();

  BrokerBuilder() {}

  /** Keeps the data in this directory. By default it is in memory only. */
  public BrokerBuilder directory(Path directory) {
    journal = () -> new ChronicleJournal(directory, SyncPolicy.ALWAYS);
    return this;
  }

  /** Uses a journal that is not yet open, in place of a directory. The broker closes it. */
  public BrokerBuilder journal(Journal journal) {
    this.journal = () -> journal;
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

  /** Starts the broker, recovering what is stored. */
  public Broker build() {
    Engine engine = new Engine(clock, random.get(), journal.get());
    Families.install(engine);
    engine.start();
    return new Broker(engine);
  }
}
