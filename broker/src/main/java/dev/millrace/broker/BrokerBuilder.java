package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.time.Clock;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** Chooses a {@link Broker}'s storage, settings, clock and random numbers. */
public final class BrokerBuilder {
  private final EngineAssembly assembly = new EngineAssembly();
  private Supplier<RandomGenerator> random = BrokerBuilder::unpredictableRandom;
  private Clock clock = Clock.system();

  BrokerBuilder() {}

  /** Keeps the data in this directory. By default it is in memory only. */
  public BrokerBuilder directory(Path directory) {
    return config(Directives.DIR.name(), directory.toString());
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
      assembly.settings().set(setting, Bytes.text(value.getBytes(UTF_8)));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
    }
    return this;
  }

  /** Sets the broker's clock, which by default is the system's. */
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

  /**
   * Hands an internal part of this builder to {@code action}. Millrace's own modules use it; the
   * types that it accepts are not part of the API.
   *
   * @throws ClassCastException if the builder has no part of this type
   */
  public <T> BrokerBuilder customize(Class<T> type, Consumer<? super T> action) {
    action.accept(type.cast(assembly));
    return this;
  }

  /**
   * Starts the broker, recovering what is stored.
   *
   * @throws dev.millrace.broker.journal.JournalException if the directory cannot be used, or a JVM
   *     flag that storage needs is missing
   */
  public Broker build() {
    return new Broker(assembly.start(clock, random.get()));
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
}
