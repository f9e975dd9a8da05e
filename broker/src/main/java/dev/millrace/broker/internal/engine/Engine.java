package dev.millrace.broker.internal.engine;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.blocking.BlockedCommands;
import dev.millrace.broker.internal.blocking.ClientPause;
import dev.millrace.broker.internal.blocking.Resumer;
import dev.millrace.broker.internal.cluster.Router;
import dev.millrace.broker.internal.cluster.Routing;
import dev.millrace.broker.internal.cluster.SharedConfig;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandContext;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.StepMemory;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.memory.Admission;
import dev.millrace.broker.internal.memory.ClientMemory;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.memory.StepBudget;
import dev.millrace.broker.internal.pubsub.Notifier;
import dev.millrace.broker.internal.pubsub.PubSub;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.session.Sessions;
import dev.millrace.broker.internal.session.Watches;
import dev.millrace.broker.internal.stats.CommandStats;
import dev.millrace.broker.internal.stats.Stopwatch;
import dev.millrace.broker.internal.stats.Traffic;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.step.Failures;
import dev.millrace.broker.internal.step.Recorder;
import dev.millrace.broker.internal.step.TimeSlice;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.broker.internal.thread.EngineLock;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.broker.internal.timer.Alarms;
import dev.millrace.broker.internal.tracking.Tracking;
import dev.millrace.broker.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The broker's parts, joined under the {@link EngineLock}, which gives them one owner at a time.
 *
 * <p>A thread calls {@link #enter}, runs a bounded batch of commands itself, and calls {@link
 * #exit}. That appends the batch as one journal record, seals all new output with the record's
 * position, lets go, and only then tells the clients. Unless a method says otherwise, only the
 * holder may call it, or use what it returns.
 *
 * <p>No wait for the lock is unbounded: a script that runs too long keeps {@linkplain
 * #yieldWhileBusy letting go}, and meanwhile the dispatcher answers {@code BUSY}.
 */
public final class Engine implements Batches, AutoCloseable {
  private static final long BUSY_PAUSE_NANOS = MICROSECONDS.toNanos(200);
  private static final int ATTEMPTS_WITHOUT_HEAP = 100;
  private static final long HEAP_PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final EngineLock lock = new EngineLock();
  private final Vitals vitals = new Vitals();
  private final CommandTable commands = new CommandTable();
  private final PendingOutput output = new PendingOutput();
  private final ClientMemory clientMemory = new ClientMemory();
  private final CommandStats stats = new CommandStats();
  private final Stopwatch stopwatch = new Stopwatch(stats);
  private final Traffic traffic = new Traffic();
  private final List<Thread> workers = new ArrayList<>();
  private final Clock clock;
  private final RandomGenerator random;
  private final Journal journal;
  private final Settings settings;
  private final TimeSlice slice;
  private final Alarms alarms;
  private final Recorder recorder;
  private final PubSub pubSub;
  private final Notifier notifier;
  private final Keyspace keyspace;
  private final EngineStatus status;
  private final Watches watches;
  private final Sessions sessions;
  private final BlockedCommands blocked;
  private final ClientPause pause;
  private final Tracking tracking;
  private final Steps steps;
  private final Failures failures;
  private final List<Runnable> closeActions = new ArrayList<>();
  private final MemoryLimit memory;
  private final StoredState storedState;
  private final Admission admission;
  private final @Nullable Router router;
  private final SharedConfig sharedConfig = new SharedConfig();
  private final Dispatcher dispatcher;
  private final ClockWatch clockWatch;
  private final TimerThread timerThread;

  /** Makes an engine with no commands. Install the families, then {@link #start} it. */
  public Engine(Clock clock, RandomGenerator random, Journal journal, Settings settings) {
    this.clock = clock;
    this.random = random;
    this.journal = journal;
    this.settings = settings;
    slice = new TimeSlice(clock);
    alarms = new Alarms(clock);

    // The data.
    recorder = new Recorder(journal);
    pubSub = new PubSub(random);
    notifier = new Notifier(pubSub);
    keyspace = new Keyspace(clock, random, recorder.effects(), notifier, lock);
    status = new EngineStatus(journal, keyspace, vitals);
    failures = new Failures(keyspace, recorder, journal, status);

    // The clients, and what they wait for.
    watches = new Watches(keyspace, random);
    sessions = new Sessions(keyspace, output, watches, pubSub, clock, lock);
    Resumer resumer = new ResumeByDispatcher();
    blocked =
        new BlockedCommands(
            keyspace, sessions, alarms, status, failures, slice, stats, resumer, random);
    pause = new ClientPause(status, alarms, resumer);
    tracking = new Tracking(sessions, output, settings, status, random);
    steps = new Steps(keyspace, recorder, status, blocked, tracking);

    // Memory and storage.
    memory =
        new MemoryLimit(
            keyspace, settings, journal, status, clientMemory, alarms, steps::end, random);
    MaintenanceSteps resuming = new MaintenanceSteps("resuming", keyspace, failures, steps);
    storedState =
        new StoredState(
            this,
            keyspace,
            memory,
            recorder,
            status,
            vitals,
            resuming,
            this::reviewTimers,
            this::newFollower);
    admission =
        new Admission(keyspace, memory, recorder, output, watches, clock, storedState::derive);

    // Commands.
    router =
        settings.get(Directives.CLUSTER_ENABLED)
            ? new Router(keyspace, settings, clock, sessions, blocked, storedState::onResumed)
            : null;
    Routing routing = router == null ? Routing.NONE : router;
    StepMemory budget = new StepBudget(memory, admission, recorder.effects().isKeeping());
    CommandContext context =
        new CommandContext(keyspace, settings, random, status, budget, blocked, router != null);
    Preconditions checks = new Preconditions(routing, memory, admission, status, failures);
    CallRunner runner =
        new CallRunner(
            keyspace, journal, recorder, output, admission, tracking, routing, failures, stats,
            stopwatch, slice, clock);
    dispatcher =
        new Dispatcher(
            lock, commands, context, checks, runner, routing, blocked, pause, output, steps, stats);

    // Timers.
    MaintenanceSteps setBack =
        new MaintenanceSteps("following the clock back", keyspace, failures, steps);
    clockWatch = new ClockWatch(clock, keyspace, status, setBack);
    DueTimers due =
        new DueTimers(
            keyspace,
            alarms,
            clockWatch,
            status,
            slice,
            memory,
            admission,
            output,
            failures,
            steps);
    timerThread = new TimerThread(this, due, clockWatch, alarms, keyspace, status, clock, vitals);

    keyspace.addListener(watches);
    keyspace.addListener(blocked);
    keyspace.sendSignalsTo(blocked);
    keyspace.addListener(tracking);
    sessions.onClose(tracking::forget);
    storedState.onResumed(() -> tracking.invalidateAll(null));
    vitals.onFailure(this::giveUp);
  }

  /** Starts a thread that {@link #close} waits for. It must end soon after the sessions have. */
  public void startWorker(String name, Runnable work) {
    workers.removeIf(worker -> !worker.isAlive());
    Thread worker = Daemons.create(name, work);
    workers.add(worker);
    worker.start();
  }

  /** Adds an action that ends the waits of a worker, as closing begins. It runs with the engine. */
  public void onClose(Runnable action) {
    closeActions.add(action);
  }

  /**
   * Gives the journal the steps that have ended, and returns their position. The engine is held.
   */
  public long appendSteps() {
    return steps.appendNow(journal);
  }

  /**
   * Runs one step that no client asked for. The caller holds the engine, and no script is in the
   * middle of a step. If it throws anything but what is expected, it is undone.
   */
  public <T> T runStep(Supplier<T> step, Class<? extends RuntimeException> expected) {
    keyspace.stepClock().advance();
    try {
      return step.get();
    } catch (RuntimeException | Error failure) {
      if (!expected.isInstance(failure)) {
        failures.recover("a step that no client asked for", failure);
      }
      throw failure;
    } finally {
      keyspace.settle();
      steps.end();
    }
  }

  /** Recovers the stored state. Call it once, without holding the engine. */
  public void start() {
    commands.seal();
    sessions.accounts().start();
    journal.open(storedState);
    run(() -> {});
    clock.attach(timerThread);
  }

  @Override
  public void enter() {
    lock.lock();
    if (status.busyError() == null) {
      keyspace.stepClock().advance();
      memory.measureAgain();
      status.reviewJournal();
      storedState.resumeIfPending();
    }
  }

  @Override
  public void exit() {
    lock.checkHeld();
    Client[] clients;
    boolean wrote;
    try {
      wrote = steps.endBatch();
      clients = output.seal(journal.readBarrier());
      timerThread.review();
    } finally {
      lock.unlock();
    }
    for (Client client : clients) {
      client.deliver();
    }
    if (wrote) {
      journal.awaitCapacity();
    }
  }

  @Override
  public void giveWay() {
    lock.giveWay();
  }

  @Override
  public <T extends @Nullable Object> T call(Supplier<T> action) {
    enter();
    try {
      return action.get();
    } finally {
      try {
        keyspace.settle();
        steps.end();
      } finally {
        exit();
      }
    }
  }

  /** As {@link #call}, with no result. */
  public void run(Runnable action) {
    call(
        () -> {
          action.run();
          return true;
        });
  }

  /** As {@link #run}, for an action that enters the engine itself while other threads stay out. */
  public void runWithInnerBatches(Runnable action) {
    run(() -> lock.allowInnerBatches(action));
  }

  @Override
  public void enterWhenIdle() {
    lock.lock();
    awaitIdle();
  }

  @Override
  public <T> T whenIdle(Supplier<T> action) {
    lock.lockReentrantly();
    awaitIdle();
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  /** Fires every due timer, as a manual clock's owner needs. Call it without holding the engine. */
  public void fireDueTimers() {
    timerThread.fireAllDue();
  }

  /** Announces that the running command is a script, which may come to yield. */
  public void beginScript() {
    output.beginScript();
  }

  /**
   * Lets other clients in for a moment, from between two commands of a script that has run too
   * long. They get {@code error}, unless their command is allowed while busy. Only the thread that
   * entered may call.
   *
   * @throws ErrorReply if the broker is closing, so the script must end; none of it is stored
   */
  public void yieldWhileBusy(String error) {
    Client caller = Objects.requireNonNull(output.replying()).client();
    Client threadOwner = pause.threadOwner(caller);
    status.setBusyError(error);
    try {
      exit();
      threadOwner.serveNeighbours();
      if (lock.isContended()) {
        LockSupport.parkNanos(BUSY_PAUSE_NANOS);
      }
    } finally {
      lock.lock();
      status.setBusyError(null);
    }
    if (status.isClosed()) {
      recorder.stop();
      caller.disconnect(false);
      // Any client that stayed would get the messages that the script has published.
      sessions.disconnectAll();
      throw new ErrorReply(closedError());
    }
  }

  /** Ends the script that is yielding, as {@link #close} would. Only closing may follow. */
  public void abandonScript() {
    status.markClosed();
  }

  /** Stops the timers and closes the journal. Call it without holding the engine. */
  @Override
  public void close() {
    clock.detach(timerThread);
    run(
        () -> {
          status.markClosed();
          sessions.disconnectAll();
          closeActions.forEach(Runnable::run);
        });
    // A script that was yielding has yet to notice.
    enterWhenIdle();
    exit();
    try {
      timerThread.join();
      for (Thread worker : workers) {
        worker.join();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      journal.close();
    }
  }

  /** Any thread may call. */
  public boolean isClosed() {
    return status.isClosed();
  }

  /** See {@link EngineStatus#closedError}. */
  public String closedError() {
    return status.closedError();
  }

  /** A failure that is reported here closes the engine to every command. Any thread may call. */
  public Vitals vitals() {
    return vitals;
  }

  public EngineStatus status() {
    return status;
  }

  public ClockWatch clockWatch() {
    return clockWatch;
  }

  public TimeSlice slice() {
    return slice;
  }

  /** Whether it is a replica that another one leads, or that nobody does. */
  public boolean isFollower() {
    return status.isFollower();
  }

  /** The error that a write would get now, or null if it may run. */
  public @Nullable String writeRefusal() {
    return status.writeRefusal();
  }

  /** The error that commands get because a script is yielding, or null if none is. */
  public @Nullable String busyError() {
    return status.busyError();
  }

  /** Any thread may call. */
  public Clock clock() {
    return clock;
  }

  /** Any thread may call; the journal says which of its methods need the engine. */
  public Journal journal() {
    return journal;
  }

  public CommandTable commands() {
    return commands;
  }

  /** Any thread may call, and read them. */
  public Settings settings() {
    return settings;
  }

  /** Whether it is a cluster, or a replica in one. Any thread may call. */
  public boolean isCluster() {
    return router != null;
  }

  /** Only in a cluster. */
  public Router router() {
    return Objects.requireNonNull(router);
  }

  /** What a cluster shares of this broker's users and settings. */
  public SharedConfig sharedConfig() {
    return sharedConfig;
  }

  public RandomGenerator random() {
    return random;
  }

  public Dispatcher dispatcher() {
    return dispatcher;
  }

  public Sessions sessions() {
    return sessions;
  }

  public StoredState storedState() {
    return storedState;
  }

  public ClientPause pause() {
    return pause;
  }

  public Keyspace keyspace() {
    return keyspace;
  }

  public MemoryLimit memory() {
    return memory;
  }

  public Admission admission() {
    return admission;
  }

  /** Any thread may call. */
  public ClientMemory clientMemory() {
    return clientMemory;
  }

  public PubSub pubSub() {
    return pubSub;
  }

  public Notifier notifier() {
    return notifier;
  }

  public BlockedCommands blocked() {
    return blocked;
  }

  public Alarms alarms() {
    return alarms;
  }

  public CommandStats stats() {
    return stats;
  }

  public Stopwatch stopwatch() {
    return stopwatch;
  }

  /** Any thread may call. */
  public Traffic traffic() {
    return traffic;
  }

  /** For its checks alone. To take the engine, use {@link #enter}. Any thread may call. */
  public EngineLock lock() {
    return lock;
  }

  public Tracking tracking() {
    return tracking;
  }

  public Watches watches() {
    return watches;
  }

  /**
   * Ends the running step, and appends it at once, so that its position in the journal is known.
   */
  void appendStep() {
    keyspace.settle();
    steps.end();
    recorder.append();
  }

  /** Lets the lock go until the script that is yielding has ended, if one is. */
  private void awaitIdle() {
    while (status.busyError() != null) {
      lock.unlock();
      LockSupport.parkNanos(BUSY_PAUSE_NANOS * 10);
      lock.lockReentrantly();
    }
  }

  /** Fails every waiting command and ends every session, because a vital thread has died. */
  private void giveUp(Throwable cause) {
    status.markClosed();
    for (int attempt = 0; attempt < ATTEMPTS_WITHOUT_HEAP; attempt++) {
      try {
        run(() -> endSessions(Failures.fatalError(cause)));
        LoggerFactory.getLogger(Engine.class)
            .error("A vital thread has died, so the broker serves no more", cause);
        return;
      } catch (OutOfMemoryError e) {
        // The heap belongs to the application too, which may soon free some of it.
        LockSupport.parkNanos(HEAP_PAUSE_NANOS);
      }
    }
  }

  private void endSessions(String error) {
    List.copyOf(sessions.listed()).forEach(session -> blocked.unblock(session, error));
    sessions.disconnectAll();
  }

  // The rest lets a part reach one that is made after it.

  private void reviewTimers() {
    timerThread.review();
  }

  private Follower newFollower() {
    return new Follower(this, keyspace, status, steps, storedState, memory, blocked, tracking);
  }

  private final class ResumeByDispatcher implements Resumer {
    @Override
    public void runAgain(Call call) {
      dispatcher.runAgain(call);
    }

    @Override
    public void dispatchAgain(Call call) {
      dispatcher.dispatch(call.session(), call.args());
    }
  }
}
