package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.blocking.BlockedCommands;
import dev.millrace.broker.internal.blocking.ClientPause;
import dev.millrace.broker.internal.blocking.Delay;
import dev.millrace.broker.internal.cluster.Routing;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandContext;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.CommandStats;
import dev.millrace.broker.internal.thread.EngineLock;
import dev.millrace.broker.internal.tracking.Tracker;
import org.jspecify.annotations.Nullable;

/** Checks and runs commands for sockets, in-process callers, transactions and scripts. */
public final class Dispatcher {
  private final EngineLock lock;
  private final CommandContext context;
  private final Preconditions preconditions;
  private final CallRunner runner;
  private final Routing routing;
  private final BlockedCommands blocked;
  private final ClientPause pause;
  private final PendingOutput output;
  private final Steps steps;
  private final CommandStats stats;
  private final CommandTable commands;
  private final PipelineLookahead lookahead;
  private @Nullable Interceptor interceptor;

  Dispatcher(
      EngineLock lock,
      CommandTable commands,
      CommandContext context,
      Preconditions preconditions,
      CallRunner runner,
      Routing routing,
      BlockedCommands blocked,
      ClientPause pause,
      PendingOutput output,
      Steps steps,
      CommandStats stats) {
    this.lock = lock;
    this.commands = commands;
    this.context = context;
    this.preconditions = preconditions;
    this.runner = runner;
    this.routing = routing;
    this.blocked = blocked;
    this.pause = pause;
    this.output = output;
    this.steps = steps;
    this.stats = stats;
    lookahead = new PipelineLookahead(commands);
  }

  public PipelineLookahead lookahead() {
    return lookahead;
  }

  /** Has an observer see the commands that begin from now on. Adding it again does nothing. */
  public void addObserver(CommandObserver observer) {
    runner.addObserver(observer);
  }

  public void removeObserver(CommandObserver observer) {
    runner.removeObserver(observer);
  }

  /** Sets the only interceptor. */
  public void intercept(Interceptor interceptor) {
    this.interceptor = interceptor;
  }

  /**
   * Runs a client's command, unless it is refused or queued. The caller holds the engine, and gives
   * up the arguments, of which there is at least one. The session must not be blocked.
   */
  public void execute(Session session, byte[][] args) {
    execute(session, commands.resolve(args), args);
  }

  /** As {@link #execute(Session, byte[][])}, for a caller that has resolved the arguments. */
  public void execute(Session session, @Nullable CommandSpec spec, byte[][] args) {
    if (interceptor == null || !interceptor.takesOver(session, args)) {
      dispatch(session, spec, args);
    }
  }

  /** Answers an intercepted command with an error, as if a check had refused it. */
  public void reject(Session session, CommandSpec spec, String error) {
    session.requestDelivery();
    runner.refuse(session, spec, error);
  }

  /** Holds up an intercepted command, and with it that client alone. */
  public Delay delay(Session session, CommandSpec spec, byte[][] args, long millis) {
    session.requestDelivery();
    return blocked.delay(new Call(context, session, spec, args, false), millis);
  }

  /** As {@link #execute}, for a command that is past the interceptor. */
  public void dispatch(Session session, byte[][] args) {
    boolean isInProcess = session.client().isInProcess();
    dispatch(session, isInProcess ? commands.resolveDeclared(args) : commands.resolve(args), args);
  }

  private void dispatch(Session session, @Nullable CommandSpec spec, byte[][] args) {
    lock.checkHeld();
    session.beginCommand(spec == null ? Session.NO_COMMAND : spec.id());
    Tracker tracker = Tracker.of(session);
    if (tracker != null) {
      tracker.beginCommand(spec);
    }
    if (spec == null) {
      runner.refuse(session, null, commands.unknownCommandError(args));
      return;
    }
    Transaction transaction = Transaction.of(session);
    Call call =
        new Call(context, session, spec, args, transaction != null && !spec.has(Flag.NEVER_QUEUED));
    String refusal = preconditions.refusal(call, transaction);
    if (refusal != null) {
      refuseOrRetry(call, refusal);
      return;
    }
    // A pause cannot run out while a script yields, so it must not hold what ends the script.
    boolean paused = context.status().isPaused() && context.status().busyError() == null;
    if (paused && pause.hold(call)) {
      postpone(session);
      return;
    }
    if (transaction != null && call.isNested()) {
      transaction.queue(call);
      call.reply().simple("QUEUED");
      return;
    }
    if (transaction != null && transaction.mayRunScript() && spec.has(Flag.RUNS_TRANSACTION)) {
      output.holdAll();
    }
    stats.of(session).countCall(spec);
    runner.runAlone(call);
    steps.end();
    if (session.closesAfterReply()) {
      session.client().disconnect(true);
    }
    if (paused) {
      pause.releaseIfOver(session.client());
    }
  }

  /** Runs a script's command, which the script has checked, inside the script's own step. */
  public void runNested(Session session, CommandSpec spec, byte[][] args) {
    lock.checkHeld();
    stats.countCall(spec);
    runner.run(new Call(context, session, spec, args, true));
  }

  /** Runs a queued command inside the step of {@code EXEC}. */
  public void runNested(Call call) {
    String denial = Preconditions.denial(call, Restrictions.Stage.EXEC);
    if (denial != null) {
      runner.refuse(call.session(), call.spec(), denial);
    } else {
      stats.of(call.session()).countCall(call.spec());
      runner.runQueued(call);
    }
  }

  /**
   * Whether a session's sink may end the running command with an {@code ErrorReply}, and take the
   * reply back. That holds for a command on keys, outside a transaction or script, until it changes
   * one.
   */
  public boolean mayAbandonReply(Session session) {
    CommandSpec spec = commands.lastCommandOf(session);
    if (output.replying() != session || spec == null || spec.group() == Group.SCRIPTING) {
      return false;
    }
    return spec.has(Flag.READONLY)
        || (spec.has(Flag.WRITE) && !session.hasDataChangedDuringReply());
  }

  /** Runs a blocked command again, unless its user has lost the right or its slot has left. */
  void runAgain(Call call) {
    String refusal = Preconditions.denial(call, Restrictions.Stage.DIRECT);
    if (refusal == null) {
      refusal = routing.blockedRefusal(call);
    }
    if (refusal == null && context.status().followsPrimary() && call.spec().has(Flag.WRITE)) {
      refusal = context.status().writeRefusal();
    }
    if (refusal == null) {
      runner.runAlone(call);
    } else if (routing.isTransient(refusal)) {
      blocked.keepWaiting(call, Routing.RETRY_MILLIS);
    } else {
      stats.of(call.session()).uncountCall(call.spec());
      runner.refuse(call.session(), call.spec(), refusal);
    }
  }

  private void refuseOrRetry(Call call, String error) {
    if (routing.shouldRetry(call.session(), error)) {
      postpone(call.session());
      blocked.delay(call, Routing.RETRY_MILLIS);
    } else {
      runner.refuse(call.session(), call.spec(), error);
    }
  }

  /** The session's command will be dispatched a second time, and must count only once. */
  private static void postpone(Session session) {
    session.postponeCommand();
    Tracker tracker = Tracker.of(session);
    if (tracker != null) {
      tracker.postponeCommand();
    }
  }
}
