package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.server.RespServer;
import dev.millrace.server.connection.NettyLoader;
import dev.millrace.server.dashboard.Dashboard;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A Redis stand-in for a test, in memory and on loopback. Any thread may call. Its {@link Commands}
 * read and write database 0 directly: they need no password, meet no fault and are not recorded.
 *
 * <pre>{@code
 * try (MillraceServer redis = MillraceServer.start()) {
 *   new Sessions(redis.url()).open("alice");
 *   redis.advance(Duration.ofHours(1));
 *   assertFalse(redis.exists("session:alice"));
 * }
 * }</pre>
 */
public final class MillraceServer implements Commands, AutoCloseable {
  private static final CompletableFuture<?> NETTY_LOADED = NettyLoader.start();
  private static final Duration MAX_STEP = Duration.ofNanos(Long.MAX_VALUE);

  final SharedServerAccess turns;

  private final TestClock clock;
  private final long seed;
  private final Random random;
  private final Broker broker;
  private final Engine engine;
  private final CommandLog log = new CommandLog();
  private final Faults faults;
  private final LoadedScripts scripts = new LoadedScripts();
  private final WorkerLeases workers;
  private final JobLog jobs = new JobLog();
  private final Duration patience;
  private final int port;
  private @Nullable RespServer listener;
  private Checkpoint kept;
  private SavedKeys keptKeys = new SavedKeys();
  private @Nullable Dashboard dashboard;
  private Runnable awaitAdds = () -> {};

  MillraceServer(
      BrokerBuilder builder, TestClock clock, long seed, int wantedPort, Duration patience) {
    this.patience = patience;
    this.clock = clock;
    this.seed = seed;
    random = new Random(seed);
    broker = builder.clock(clock).random(random).build();
    engine = broker.unwrap(Engine.class);
    faults = new Faults(engine, log);
    workers = new WorkerLeases(engine);
    turns = new SharedServerAccess(this, engine);
    engine.run(
        () -> {
          engine.dispatcher().intercept(this::intercept);
          engine.sessions().listenToLeases(workers);
          engine.keyspace().listenToJobAdds(jobs);
        });
    try {
      NETTY_LOADED.join();
      listener = RespServer.startAsDaemon(broker, wantedPort);
    } catch (RuntimeException e) {
      broker.close();
      throw e;
    }
    port = listener.port();
    kept = new Checkpoint(broker);
  }

  /** Starts a server on a free port, with no password and a clock that runs. */
  public static MillraceServer start() {
    return builder().start();
  }

  public static MillraceServerBuilder builder() {
    return new MillraceServerBuilder();
  }

  public String host() {
    return "127.0.0.1";
  }

  public int port() {
    return port;
  }

  /** Such as {@code redis://127.0.0.1:40123}, with the password if there is one. */
  public String url() {
    byte[] password = Bytes.of(engine.settings().get(Directives.REQUIREPASS));
    String encoded = URLEncoder.encode(new String(password, UTF_8), UTF_8).replace("+", "%20");
    return "redis://" + (encoded.isEmpty() ? "" : "default:" + encoded + "@") + host() + ":" + port;
  }

  /**
   * Serves the dashboard on a free port until this closes, and returns its address. It needs {@code
   * io.netty:netty-codec-http} on the class path.
   */
  public synchronized URI dashboard() {
    if (dashboard == null) {
      dashboard = Dashboard.start(broker);
    }
    return dashboard.url();
  }

  /** For subscribing, transactions and the other databases. */
  public Broker broker() {
    return broker;
  }

  @Override
  public Reply call(String command, Object... arguments) {
    return broker.call(command, arguments);
  }

  @Override
  public CompletableFuture<Reply> callAsync(String command, Object... arguments) {
    return broker.callAsync(command, arguments);
  }

  /** The server's time. */
  public Instant now() {
    return Instant.ofEpochMilli(clock.wallMillis());
  }

  /**
   * Moves the server's time on. Expiries and their notifications, delays, schedules and blocking
   * timeouts have all fired, in order, when it returns.
   *
   * <p>A worker that is connected keeps its jobs: the step counts against neither their leases nor
   * their timeouts. For a job whose worker has gone, it does.
   */
  public void advance(Duration step) {
    requireForward(step);
    workers.noticeHangUps();
    long millis = step.toMillis() + clock.slackMillis();
    engine.runWithInnerBatches(() -> workers.spareDuring(millis, () -> clock.advance(step)));
  }

  /**
   * As {@link #advance}, but as if every worker hung for this long. The leases and timeouts that
   * fall within the step run out, whoever holds the jobs.
   */
  public void stallWorkers(Duration step) {
    requireForward(step);
    // Holding the engine keeps renewals out.
    engine.runWithInnerBatches(() -> clock.advance(step));
  }

  /**
   * Lets the workers run until no job is left that they could run, now or later. Whenever all have
   * finished, it moves the clock to the end of the next delay, backoff or rate limit. It does not
   * wait for a schedule's next tick, since there is always another; {@link #runFor} reaches those.
   *
   * @param queues those that have workers; with none, every queue
   * @throws AssertionError if the workers outlast the {@linkplain MillraceServerBuilder#patience
   *     patience}, or if jobs remain after 10,000 such ends
   */
  public void runUntilIdle(String... queues) {
    jobRunner(queues).runUntilIdle();
  }

  /**
   * As {@link #advance}, but it stops at each timer on the way until the workers have finished. So
   * every job runs at its own time, and those that are due later stay delayed.
   *
   * @param queues those that have workers; with none, every queue
   * @throws AssertionError if the workers outlast the {@linkplain MillraceServerBuilder#patience
   *     patience}
   */
  public void runFor(Duration span, String... queues) {
    requireForward(span);
    jobRunner(queues).runFor(span);
  }

  /**
   * The jobs that were added to this queue, oldest first, whatever has become of them.
   *
   * @throws IllegalStateException if more than 32 MB of jobs were added since {@link
   *     #clearEnqueued}
   */
  public List<EnqueuedJob> enqueued(String queue) {
    return enqueuedTo(queue).all();
  }

  /**
   * Asserts that exactly one of the {@link #enqueued} jobs has this payload, and returns it. Text
   * and bytes are compared as they are. Anything else is compared as JSON, which needs Jackson.
   */
  public EnqueuedJob assertEnqueued(String queue, Object payload) {
    return enqueuedTo(queue)
        .requireOne(Payloads.matching(payload), "with the payload " + Payloads.show(payload));
  }

  /** Asserts that exactly one of the {@link #enqueued} jobs meets the condition, and returns it. */
  public EnqueuedJob assertEnqueued(String queue, Predicate<EnqueuedJob> condition) {
    return enqueuedTo(queue).requireOne(condition, "that meets the condition");
  }

  /** Asserts that none of the {@link #enqueued} jobs meets the condition. */
  public void assertNotEnqueued(String queue, Predicate<EnqueuedJob> condition) {
    enqueuedTo(queue).requireNone(condition, " that meets the condition");
  }

  /** Asserts that {@link #enqueued} is empty. */
  public void assertNothingEnqueued(String queue) {
    enqueuedTo(queue).requireNone(job -> true, "");
  }

  /**
   * Sets how to wait for jobs that are on their way, such as those in an outbox. Each call that
   * runs workers or looks at the {@link #enqueued} jobs does this first, unless the server is
   * stopped.
   */
  public synchronized void awaitAddsWith(Runnable action) {
    awaitAdds = action;
  }

  /** Forgets which jobs were {@link #enqueued}. The jobs themselves stay. */
  public void clearEnqueued() {
    engine.run(jobs::clear);
  }

  /** Every key of every database as text, in sorted order, for a person to read. */
  public String dump() {
    StringBuilder text = new StringBuilder();
    Checkpoint.inEachDatabase(
        broker, (index, database) -> text.append(DatabaseDump.of(index, database)));
    return text.toString();
  }

  /** What clients have sent, oldest first: the latest 10,000 commands, within 32 MB. */
  public List<ReceivedCommand> received() {
    return engine.call(log::commands);
  }

  /** Those of {@link #received()} that begin with these words, as {@link #on} matches them. */
  public List<ReceivedCommand> received(String command, String... firstArguments) {
    CommandPrefix prefix =
        engine.call(() -> CommandPrefix.of(engine.commands(), command, firstArguments));
    return received().stream().filter(each -> prefix.matches(each.words)).toList();
  }

  public void clearReceived() {
    engine.run(log::clear);
  }

  /**
   * Begins a fault for the commands that start with these words, such as {@code on("GET",
   * "user:1").fail("ERR no")}. Commands and subcommands match in any letter case.
   *
   * @throws IllegalArgumentException if there is no such command
   */
  public FaultBuilder on(String command, String... firstArguments) {
    return new FaultBuilder(
        faults, engine.call(() -> CommandPrefix.of(engine.commands(), command, firstArguments)));
  }

  /** Begins a fault for all commands, those of a client's handshake too. */
  public FaultBuilder onAnyCommand() {
    return new FaultBuilder(faults, CommandPrefix.ANY);
  }

  /** Removes every fault, and runs the commands that are being delayed. */
  public void clearFaults() {
    engine.run(faults::clear);
  }

  /** Closes every client's connection. They may connect again. */
  public void dropConnections() {
    engine.run(
        () ->
            List.copyOf(engine.sessions().listed()).stream()
                .filter(session -> !session.client().isInProcess())
                .forEach(session -> session.client().disconnect(true)));
  }

  /** Closes every connection and refuses new ones, until {@link #restart}. */
  public synchronized void stop() {
    if (listener != null) {
      listener.close();
      listener = null;
    }
  }

  /** Stops, and listens on the same port again. The data stays; cached scripts go, as on Redis. */
  public synchronized void restart() {
    stop();
    call("SCRIPT", "FLUSH");
    listener = RespServer.startAsDaemon(broker, port);
  }

  /**
   * Undoes what a test did to data, scripts, functions, expiry routes, settings, users, statistics,
   * faults, the records, the clock and the random numbers. Connections and their subscriptions
   * stay, and so does what the last {@link #checkpoint} found.
   */
  public synchronized void reset() {
    returnTo(kept, keptKeys, 0);
  }

  /**
   * Makes the present data, scripts, functions, expiry routes, settings and users what {@link
   * #reset} returns to. {@link MillraceTest} does this for what is set up outside the tests.
   */
  public void checkpoint() {
    checkpoint(name -> true);
  }

  /** Frees the port and ends the threads. Closing again does nothing. */
  @Override
  public synchronized void close() {
    stop();
    if (dashboard != null) {
      dashboard.close();
    }
    broker.close();
  }

  /** The address, without any password. */
  @Override
  public String toString() {
    return "Millrace at " + host() + ":" + port;
  }

  /** As {@link #checkpoint()}, but the keys that are not chosen stay as they were kept. */
  synchronized void checkpoint(Predicate<SavedKeys.Name> chosen) {
    unblock();
    kept = new Checkpoint(broker, scripts);
    keptKeys = engine.call(() -> keptKeys.updated(engine.keyspace(), chosen));
  }

  /** Returns an action that brings the server back to the present, with its faults and its time. */
  synchronized Runnable mark() {
    unblock();
    Checkpoint checkpoint = new Checkpoint(broker, scripts);
    SavedKeys keys = engine.call(() -> new SavedKeys().updated(engine.keyspace(), name -> true));
    Runnable restoreFaults = engine.call(faults::checkpoint);
    long aheadMillis = clock.aheadMillis();
    return () -> {
      returnTo(checkpoint, keys, aheadMillis);
      engine.run(restoreFaults);
    };
  }

  private synchronized void returnTo(Checkpoint checkpoint, SavedKeys keys, long aheadMillis) {
    endBusyScript();
    clearFaults();
    unblock();
    if (listener == null) {
      restart();
    }
    engine.run(() -> engine.keyspace().firesTimers(true));
    checkpoint.restore();
    engine.run(
        () -> {
          clock.rewind(aheadMillis);
          engine.keyspace().stepClock().advance();
          random.setSeed(seed);
          keys.restore(engine.keyspace());
          engine.tracking().invalidateAll(null);
        });
    call("ACL", "LOG", "RESET");
    call("SLOWLOG", "RESET");
    call("LATENCY", "RESET");
    call("CONFIG", "RESETSTAT");
    clearReceived();
    clearEnqueued();
  }

  private JobRunner jobRunner(String[] queues) {
    addsAwaiter().run();
    return new JobRunner(engine, workers, this::advance, patience, List.of(queues));
  }

  private EnqueuedJobs enqueuedTo(String queue) {
    addsAwaiter().run();
    return new EnqueuedJobs(queue, engine.call(jobs::all));
  }

  private synchronized Runnable addsAwaiter() {
    return listener == null ? () -> {} : awaitAdds;
  }

  private boolean intercept(Session session, byte[][] args) {
    scripts.note(args);
    return faults.takesOver(session, args);
  }

  private static void requireForward(Duration step) {
    if (step.isNegative() || step.compareTo(MAX_STEP) > 0) {
      throw new IllegalArgumentException("a clock cannot advance by " + step);
    }
  }

  /** Ends whatever would hold the kit's own commands up. */
  private void unblock() {
    endBusyScript();
    engine.run(engine.pause()::endAndRelease);
  }

  /** One test's endless script would otherwise fail every later test. One that wrote cannot end. */
  private void endBusyScript() {
    for (String busy; (busy = engine.call(engine::busyError)) != null; ) {
      try {
        call(busy.contains("FUNCTION KILL") ? "FUNCTION" : "SCRIPT", "KILL");
      } catch (BrokerException e) {
        if (!e.code().equals("NOTBUSY")) {
          throw e;
        }
      }
    }
  }
}
