package dev.millrace.broker.internal.engine;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.ExpiryRouter;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import dev.millrace.broker.time.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One timer or stored value that throws stops nothing else. */
class SetAsideTest {
  private static final long DUE_MILLIS = TestBroker.START.toEpochMilli() + 1000;

  /** A value that is nothing but a deadline. */
  private static final class Reminder extends Value {
    static final ValueType<Reminder> TYPE =
        new ValueType<>("reminder", 99, Reminder.class, seed -> new Reminder());

    private long dueAtMillis = TimerQueue.NEVER;

    void set(long millis) {
      record(0).putLong(millis);
      dueAtMillis = millis;
    }

    @Override
    public long dueAtMillis() {
      return dueAtMillis;
    }

    @Override
    public ValueType<?> type() {
      return TYPE;
    }

    @Override
    public boolean isEmpty() {
      return false;
    }

    @Override
    public long heapBytes() {
      return 24;
    }

    @Override
    public Value fork() {
      Reminder fork = new Reminder();
      fork.dueAtMillis = dueAtMillis;
      return fork;
    }

    @Override
    public void replay(int operation, EffectReader fields) {
      set(fields.getLong());
    }

    @Override
    public void describe(EffectSink out) {
      out.begin(0).putLong(dueAtMillis);
    }
  }

  @TempDir Path directory;
  private final ManualClock clock = new ManualClock(TestBroker.START);
  private final AtomicInteger attempts = new AtomicInteger();
  private volatile boolean failing = true;
  private Broker broker;
  private Engine engine;

  @AfterEach
  void close() {
    broker.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTimerThatThrowsHoldsUpNoOtherAndItsKeyCanBeDeleted(boolean durable) {
    open(durable);
    addBadReminder();
    run("SET mortal x PX 2000");
    run("JOB.ADD q x DELAY 2000");

    advance(ofSeconds(2));

    assertThat(attempts).hasValue(1);
    assertThat(run("DBSIZE")).isEqualTo("2");
    assertThat(run("JOB.READY q")).isEqualTo("1");
    assertThat(run("TYPE bad")).isEqualTo("reminder");
    assertThat(run("INFO stats")).contains("set_aside_items:1");
    assertThat(run("DEL bad")).isEqualTo("1");
    assertThat(run("INFO stats")).contains("set_aside_items:0");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTimerIsTriedAgainEverMoreRarelyUntilItWorks(boolean durable) {
    open(durable);
    addBadReminder();
    advance(ofSeconds(1));
    for (int second = 0; second < 20; second++) {
      clock.advance(ofSeconds(1));
      assertThat(run("INCR n")).as("no retry refuses a write").isEqualTo("" + (second + 1));
    }
    assertThat(attempts).hasValue(5);

    failing = false;
    advance(ofDays(1));
    assertThat(run("INFO stats")).contains("set_aside_items:0");
  }

  @Test
  void aKeyIsReleasedAsSoonAsWhatFailedIsGone() {
    open(true);
    addBadReminder();
    advance(ofSeconds(1));
    failing = false;

    engine.run(() -> reminder().set(DUE_MILLIS + 1000));
    advance(ofSeconds(1));

    assertThat(attempts).hasValue(2);
    assertThat(run("INFO stats")).contains("set_aside_items:0");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyWhoseRouteThrowsIsKeptAndStaysReadable(boolean durable) {
    open(durable);
    engine.run(() -> engine.keyspace().routeExpiries(badRouter()));
    run("SET bad precious PX 1000");
    run("SET good x PX 1000");

    advance(ofSeconds(1));
    // This one is a retry, which fails too.
    advance(ofSeconds(1));

    assertThat(run("KEYS *")).isEqualTo("[\"bad\"]");
    assertThat(run("GET bad")).isEqualTo("\"precious\"");
    assertThat(run("INFO stats")).contains("set_aside_items:1");
    assertThat(run("DEL bad")).isEqualTo("1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCommandThatMeetsTheBadRouteFirstFailsOnce(boolean durable) {
    open(durable);
    engine.run(() -> engine.keyspace().routeExpiries(badRouter()));
    engine.run(() -> engine.keyspace().firesTimers(false));
    run("SET bad precious PX 1000");
    clock.skip(ofSeconds(1));

    assertThat(run("GET bad")).startsWith("-ERR internal failure").contains("no such place");
    awaitWrites();
    assertThat(run("GET bad")).isEqualTo("\"precious\"");
  }

  @Test
  void aResumeStepThatWritesAndThrowsIsLeftOut() {
    open(true);
    engine.run(
        () -> {
          engine.storedState().onResumed(this::writeAndThrow);
          engine.storedState().resumeNow();
        });
    awaitWrites();

    assertThat(attempts).hasValue(1);
    assertThat(run("EXISTS half")).isEqualTo("0");
    assertThat(run("INFO stats")).contains("set_aside_items:1");
  }

  @Test
  void storedRoutesLibrariesAndSettingsThatCannotBeReadKeepNoBrokerFromStarting() {
    open(true);
    run("EXPIRY.ROUTE SET good remind:* reminders");
    byte[] rubbish = {-1, -1, -1};
    engine.run(
        () -> {
          engine.keyspace().metadata().put("expiry-routes:0", "bad", rubbish);
          engine.keyspace().metadata().put("functions", "bad", rubbish);
          engine.keyspace().metadata().put("config", "notify-keyspace-events", rubbish);
        });
    broker.close();
    open(true);

    assertThat(run("INFO stats")).contains("set_aside_items:3");
    run("SET remind:1 x PX 1000");
    advance(ofSeconds(1));
    assertThat(run("JOB.READY reminders")).isEqualTo("1");
    assertThat(run("EXPIRY.ROUTE DEL bad")).isEqualTo("1");
    assertThat(run("FUNCTION DELETE bad")).isEqualTo("OK");
    assertThat(run("INFO stats")).contains("set_aside_items:1");
  }

  private void open(boolean durable) {
    BrokerBuilder builder = Broker.builder().clock(clock);
    broker = (durable ? builder.directory(directory) : builder).build();
    engine = broker.unwrap(Engine.class);
    engine.run(engine.commands()::complete);
  }

  private void addBadReminder() {
    engine.run(
        () -> {
          engine.keyspace().register(Reminder.TYPE, (db, key) -> remind());
          reminder().set(DUE_MILLIS);
        });
    awaitWrites();
  }

  private Reminder reminder() {
    return engine.keyspace().database(0).writeOrCreate(Bytes.of("bad"), Reminder.TYPE);
  }

  private void remind() {
    attempts.incrementAndGet();
    reminder().set(failing ? DUE_MILLIS : TimerQueue.NEVER);
    if (failing) {
      throw new IllegalStateException("no such zone");
    }
  }

  private void writeAndThrow() {
    attempts.incrementAndGet();
    engine.keyspace().database(0).setString(Bytes.of("half"), Bytes.EMPTY, Database.NO_EXPIRY);
    throw new IllegalStateException("half done");
  }

  private static ExpiryRouter badRouter() {
    return new ExpiryRouter() {
      @Override
      public void deliverOutboxes(Database db, Runnable afterEachJob) {}

      @Override
      public boolean routes(int database, byte[] key) {
        return Bytes.text(key).equals("bad");
      }

      @Override
      public byte[] placeFor(Database database, byte[] key) {
        throw new IllegalStateException("no such place");
      }

      @Override
      public void route(Database database, byte[] key, Value value, byte[] keptAt) {
        throw new IllegalStateException("no such place");
      }

      @Override
      public void replaceAll(int database, List<byte[]> routes) {}
    };
  }

  private void advance(Duration step) {
    clock.skip(step);
    engine.fireDueTimers();
    awaitWrites();
    engine.fireDueTimers();
  }

  /** Undoing a step takes a durable broker a moment. The write also makes all before it durable. */
  private void awaitWrites() {
    while (!run("SET probe x").equals("OK") || !run("DEL probe").equals("1")) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  private String run(String line) {
    return TestBroker.run(broker, line);
  }
}
