package dev.millrace.server.junit;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.time.Clock;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;

/** Chooses a {@link MillraceServer}'s options. */
public final class MillraceServerBuilder {
  static final int DEFAULT_PATIENCE_SECONDS = 30;

  private final BrokerBuilder broker = Broker.builder().config("track-idle-time", "yes");
  private Clock clock = Clock.system();
  private Duration patience = Duration.ofSeconds(DEFAULT_PATIENCE_SECONDS);
  private long seed;
  private int port;

  MillraceServerBuilder() {}

  /** What clients must authenticate with. By default they need not. */
  public MillraceServerBuilder password(String password) {
    return config("requirepass", password);
  }

  /** Acts as a cluster of one node, for cluster clients. */
  public MillraceServerBuilder cluster() {
    return config("cluster-enabled", "yes");
  }

  /** Time stands still at the present until {@link MillraceServer#advance}. By default it runs. */
  public MillraceServerBuilder manualClock() {
    return manualClock(Instant.now());
  }

  /** Time stands still at {@code start} until {@link MillraceServer#advance}. */
  public MillraceServerBuilder manualClock(Instant start) {
    clock = new ManualClock(start);
    return this;
  }

  /** Decides random replies and the order of keys. The default is 0, so runs repeat. */
  public MillraceServerBuilder seed(long seed) {
    this.seed = seed;
    return this;
  }

  /**
   * How long, in real time, {@link MillraceServer#runUntilIdle} and {@link MillraceServer#runFor}
   * wait for the workers before each move of the clock. The default is 30 seconds.
   */
  public MillraceServerBuilder patience(Duration patience) {
    if (patience.isNegative() || patience.isZero()) {
      throw new IllegalArgumentException("the patience must be positive, not " + patience);
    }
    this.patience = patience;
    return this;
  }

  /** By default, a free one. */
  public MillraceServerBuilder port(int port) {
    this.port = port;
    return this;
  }

  /**
   * Sets a directive of {@code redis.conf}.
   *
   * @throws IllegalArgumentException if the name is unknown or the value is not accepted
   */
  public MillraceServerBuilder config(String name, String value) {
    broker.config(name, value);
    return this;
  }

  /** Returns once the server is listening. */
  public MillraceServer start() {
    return new MillraceServer(broker, new TestClock(clock), seed, port, patience);
  }
}
