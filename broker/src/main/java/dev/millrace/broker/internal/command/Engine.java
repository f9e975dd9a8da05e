package dev.millrace.broker.internal.command;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.pubsub.Notifier;
import dev.millrace.broker.internal.pubsub.PubSub;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.broker.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The broker's state, and the lock that gives it one owner at a time.
 *
 * <p>A thread calls {@link #enter}, runs a bounded batch of commands itself, and calls {@link
 * #exit}. That appends the batch as one journal record, seals all new output with the record's
 * position, lets go, and only then tells the clients. Unless a method says otherwise, only the
 * holder may call it, or use what it returns.
 *
 * <p>No wait for the lock is unbounded: a script that runs too long keeps {@linkplain
 * #yieldWhileBusy letting go}, and meanwhile the dispatcher answers {@code BUSY}.
 */
public final class Engine implements AutoCloseable {
  private static final long BUSY_PAUSE_NANOS = MICROSECONDS.toNanos(200);
  private static final long GIVE_WAY_NANOS = MICROSECONDS.toNanos(20);
  private static final int GIVE_WAY_ROUNDS = 20;

  final Outbox outbox = new Outbox();
  final TimerThread timerThread = new TimerThread(this);
  final Failures failures = new Failures(this);
  final Waits waits;
  final Recorder recorder;
  final @Nullable Router router;

  private final ReentrantLock lock = new ReentrantLock();
  private final Clock clock;
  private final RandomGenerator random;
  private final Journal journal;
  private final @Nullable Replication replication;
  private final Settings settings;
  private final PubSub pubSub;
  private final Notifier notifier;
  private final Keyspace keyspace;
  private final Watches watches;
  private final MemoryLimit memory;
  private final Admission admission;
  private final ClientMemory clientMemory = new ClientMemory();
  private final CommandTable commands = new CommandTable();
  private final Dispatcher dispatcher = new Dispatcher(this, commands);
  private final Sessions sessions = new Sessions(this);
  private final Tracking tracking = new Tracking(this);
  private final Pause pause = new Pause(this);
  private final StoredState storedState = new StoredState(this);
  private final ClockWatch clockWatch = new ClockWatch(this);
  private final Vitals vitals = new Vitals();
  private final TimeSlice slice;
  private final List<Thread> workers = new ArrayList<>();
  private @Nullable String writeRefusal;
  private @Nullable String busyError;
  private boolean appended;
  private volatile boolean closed;

  /** Makes an engine with no commands. Install the families, then {@link #start} it. */
  public Engine(Clock clock, RandomGenerator random, Journal journal, Settings settings) {
    this.clock = clock;
    this.random = random;
    this.journal = journal;
    replication = journal.replication();
    this.settings = settings;
    slice = new TimeSlice(clock);
    recorder = new Recorder(journal);
    pubSub = new PubSub(random);
    notifier = new Notifier(pubSub);
    keyspace = new Keyspace(clock, random, recorder.effects, notifier);
    watches = new Watches(keyspace, random);
    waits = new Waits(this);
    memory = new MemoryLimit(this);
    admission = new Admission(this);
    router = settings.get(Directives.CLUSTER_ENABLED) ? new Router(this) : null;
    keyspace.addListener(watches);
    keyspace.addListener(waits);
    keyspace.sendSignalsTo(waits);
    keyspace.addListener(tracking);
    storedState.onResumed(() -> tracking.invalidateAll(null));
    vitals.onFailure(failures::giveUp);
  }

  /** Starts a thread that {@link #close} waits for. It must end soon after the sessions have. */
  public void startWorker(String name, Runnable work) {
    workers.removeIf(worker -> !worker.isAlive());
    Thread worker = Daemons.create(name, work);
    workers.add(worker);
    worker.start();
  }

  /** Recovers the stored state. Call it once, without holding the engine. */
  public void start() {
    commands.seal();
    sessions.accounts().start();
    journal.open(storedState);
    run(() -> {});
    clock.attach(timerThread);
  }

  /** Takes the engine. Any thread that does not hold it may call, and must then {@link #exit}. */
  public void enter() {
    lock.lock();
    if (busyError == null) {
      keyspace.stepClock().advance();
      memory.measureAgain();
      reviewJournal();
      storedState.resumeIfPending();
    }
  }

  /** Lets the engine go. A writer may then wait here briefly, if the disk is far behind. */
  public void exit() {
    Client[] clients;
    boolean wrote;
    try {
      wrote = recorder.append() || appended;
      appended = false;
      clients = outbox.seal(journal.readBarrier());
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

  /**
   * Lets a waiting thread take the engine, which the caller has let go and wants again. The lock is
   * not fair, so the caller would otherwise take it straight back.
   */
  public void giveWay() {
    for (int round = 0; round < GIVE_WAY_ROUNDS && isContended() && !lock.isLocked(); round++) {
      LockSupport.parkNanos(GIVE_WAY_NANOS);
    }
  }

  /**
   * Takes the engine for one action, which may write. Any thread that does not hold it may call.
   */
  public <T extends @Nullable Object> T call(Supplier<T> action) {
    enter();
    try {
      return action.get();
    } finally {
      try {
        keyspace.settle();
        endStep();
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

  /** Fires every due timer, as a manual clock's owner needs. Call it without holding the engine. */
  public void fireDueTimers() {
    timerThread.fireAllDue();
  }

  /** Announces that the running command is a script, which may come to yield. */
  public void beginScript() {
    outbox.beginScript();
  }

  /**
   * Lets other clients in for a moment, from between two commands of a script that has run too
   * long. They get {@code error}, unless their command is allowed while busy. Only the thread that
   * entered may call.
   *
   * @throws ErrorReply if the broker is closing, so the script must end; none of it is stored
   */
  public void yieldWhileBusy(String error) {
    Client caller = Objects.requireNonNull(outbox.replying()).client;
    Client threadOwner = pause.threadOwner(caller);
    busyError = error;
    try {
      exit();
      threadOwner.serveNeighbours();
      if (isContended()) {
        LockSupport.parkNanos(BUSY_PAUSE_NANOS);
      }
    } finally {
      lock.lock();
      busyError = null;
    }
    if (closed) {
      recorder.stop();
      caller.disconnect(false);
      // Otherwise they would get its held messages.
      sessions.disconnectAll();
      throw new ErrorReply(closedError());
    }
  }

  /** Ends the script that is yielding, as {@link #close} would. Only closing may follow. */
  public void abandonScript() {
    closed = true;
  }

  /** Stops the timers and closes the journal. Call it without holding the engine. */
  @Override
  public void close() {
    clock.detach(timerThread);
    run(
        () -> {
          closed = true;
          sessions.disconnectAll();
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
    return closed;
  }

  /** The error that commands get once it is closed, which names any failure that closed it. */
  public String closedError() {
    Throwable cause = vitals.cause();
    return cause == null ? "ERR the broker is closed" : Failures.fatalError(cause);
  }

  /** A failure that is reported here closes the engine to every command. Any thread may call. */
  public Vitals vitals() {
    return vitals;
  }

  public ClockWatch clockWatch() {
    return clockWatch;
  }

  public TimeSlice slice() {
    return slice;
  }

  /** Whether it is a replica that another one leads, or that nobody does. */
  public boolean isFollower() {
    return replication != null && !replication.leads();
  }

  /** The error that a write would get now, or null if it may run. */
  public @Nullable String writeRefusal() {
    return writeRefusal;
  }

  /** The error that commands get because a script is yielding, or null if none is. */
  public @Nullable String busyError() {
    return busyError;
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

  public Pause pause() {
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

  /** How many keys have a command blocked on them in one of these modes. */
  public long blockingKeys(Predicate<Blocking.Mode> modes) {
    return waits.countKeys(modes);
  }

  public Tracking tracking() {
    return tracking;
  }

  public Watches watches() {
    return watches;
  }

  /** Wakes the blocked commands, and makes the step's effects ready to append. */
  void endStep() {
    // While a script yields, its step goes on. If it is cut short, nobody is served from it.
    if (busyError != null || recorder.isStopped()) {
      return;
    }
    waits.serveReady();
    tracking.endStep();
    keyspace.stepClock().advance();
    if (recorder.finishStep()) {
      appended |= recorder.append();
      reviewJournal();
    }
  }

  /**
   * After a failure that nobody foresaw, returns to the stored state if the step had changed it.
   */
  void recover(String what, Throwable failure) {
    failures.undoStep(failure);
    Failures.log(what, failure);
  }

  boolean isContended() {
    return lock.hasQueuedThreads();
  }

  void reviewJournal() {
    String cause = journal.writeRefusal();
    writeRefusal =
        cause == null || replication != null ? cause : "MISCONF Writes are refused: " + cause;
    keyspace.readOnly(cause != null || closed || pause.isActive());
  }

  /** Holds the engine for an action that is no step, when no script is in the middle of one. */
  <T> T whenIdle(Supplier<T> action) {
    enterWhenIdle();
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  void enterWhenIdle() {
    lock.lock();
    while (busyError != null) {
      lock.unlock();
      LockSupport.parkNanos(BUSY_PAUSE_NANOS * 10);
      lock.lock();
    }
  }
}
