package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks and runs commands for sockets, in-process callers, transactions and scripts. */
public final class Dispatcher {
  private static final CommandObserver[] NO_OBSERVERS = {};

  private final Engine engine;
  private final CommandTable commands;
  private final CommandStats stats = new CommandStats();
  private final Stopwatch stopwatch = new Stopwatch(stats);
  private final PipelineLookahead lookahead;
  private CommandObserver[] observers = NO_OBSERVERS;
  private @Nullable Interceptor interceptor;

  Dispatcher(Engine engine, CommandTable commands) {
    this.engine = engine;
    this.commands = commands;
    lookahead = new PipelineLookahead(commands);
  }

  public CommandStats stats() {
    return stats;
  }

  public PipelineLookahead lookahead() {
    return lookahead;
  }

  public Stopwatch stopwatch() {
    return stopwatch;
  }

  /** Has an observer see the commands that begin from now on. Adding it again does nothing. */
  public void addObserver(CommandObserver observer) {
    observers =
        Stream.concat(Stream.of(observers), Stream.of(observer))
            .distinct()
            .toArray(CommandObserver[]::new);
  }

  public void removeObserver(CommandObserver observer) {
    observers =
        Stream.of(observers).filter(each -> each != observer).toArray(CommandObserver[]::new);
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
    engine.outbox.touch(session);
    refuse(session, spec, error);
  }

  /** Holds up an intercepted command, and with it that client alone. */
  public Delay delay(Session session, CommandSpec spec, byte[][] args, long millis) {
    engine.outbox.touch(session);
    return new Delay(new Call(session, spec, args, false), millis);
  }

  /** As {@link #execute}, for a command that is past the interceptor. */
  public void dispatch(Session session, byte[][] args) {
    dispatch(session, commands.resolve(args), args);
  }

  private void dispatch(Session session, @Nullable CommandSpec spec, byte[][] args) {
    if (!session.touched && session.id() != 0) {
      session.lastActiveNanos = engine.clock().monotonicNanos();
    }
    engine.outbox.touch(session);
    session.lastCommand = spec;
    if (session.tracker != null) {
      session.tracker.beginCommand(spec);
    }
    if (session.commandsUntilReplies > 0 && --session.commandsUntilReplies == 0) {
      session.sendReplies(true);
    }
    if (spec == null) {
      refuse(session, null, commands.unknownCommandError(args));
      return;
    }
    String refusal;
    try {
      refusal = refusal(session, spec, args);
    } catch (RuntimeException | Error failure) {
      engine.failures.undoStep(failure);
      refusal = Failures.report(spec, failure);
    }
    Transaction transaction = session.transaction();
    if (refusal != null) {
      if (engine.router == null || !engine.router.postpones(session, spec, args, refusal)) {
        refuse(session, spec, refusal);
      }
      return;
    }
    // A pause cannot run out while a script yields, so it must not hold what ends the script.
    boolean paused = engine.pause().isActive() && engine.busyError() == null;
    if (paused && engine.pause().hold(new Call(session, spec, args, false), isExec(spec))) {
      session.postponeCommand();
      return;
    }
    if (transaction != null && !spec.has(Flag.NEVER_QUEUED)) {
      transaction.queue(new Call(session, spec, args, true));
      session.replies.simple("QUEUED");
      return;
    }
    if (transaction != null && transaction.mayRunScript() && isExec(spec)) {
      engine.outbox.holdAll();
    }
    stats.countCall(spec);
    runAlone(new Call(session, spec, args, false));
    engine.endStep();
    if (session.leaving) {
      session.client.disconnect(true);
    }
    if (paused) {
      engine.pause().releaseIfOver(session.client);
    }
  }

  /** Runs a script's command, which the script has checked, inside the script's own step. */
  public void runNested(Session session, CommandSpec spec, byte[][] args) {
    stats.countCall(spec);
    run(new Call(session, spec, args, true));
  }

  /** Runs a queued command inside the step of {@code EXEC}. */
  public void runNested(Call call) {
    String denial = denial(call.session(), call.spec(), call.args(), Restrictions.Stage.EXEC);
    if (denial != null) {
      refuse(call.session(), call.spec(), denial);
      return;
    }
    stats.countCall(call.spec());
    String noRoom = engine.admission().refusalInStep(call.spec());
    if (noRoom != null) {
      fail(call, noRoom);
    } else {
      run(call);
    }
  }

  /** Runs a blocked command again, unless its user has lost the right or its slot has left. */
  void runAgain(Call call) {
    String denial = denial(call.session(), call.spec(), call.args(), Restrictions.Stage.DIRECT);
    if (denial == null && engine.router != null) {
      denial = engine.router.blockedRefusal(call);
    }
    if (denial == null) {
      runAlone(call);
    } else if (engine.router != null && Router.isPassing(denial)) {
      engine.router.keepBlocked(call);
    } else {
      stats.uncountCall(call.spec());
      refuse(call.session(), call.spec(), denial);
    }
  }

  /** Runs a call that is nested in none, so an unforeseen failure ends with it. */
  void runAlone(Call call) {
    Session interrupted = engine.outbox.beginReply(call.session());
    call.session().beginReply();
    boolean mayGrow = engine.admission().begin(call);
    try {
      run(call);
      String noRoom = mayGrow ? engine.admission().end() : null;
      if (noRoom != null) {
        takeBack(call, noRoom);
      }
    } catch (RuntimeException | Error failure) {
      boolean undone = mayGrow && engine.admission().abort();
      String noRoom = undone ? Refusals.of(failure, engine.memory().heap()) : null;
      if (noRoom != null) {
        takeBack(call, noRoom);
      } else {
        engine.failures.answer(call, failure);
      }
    } finally {
      engine.outbox.endReply(interrupted);
    }
  }

  /** Answers a call that has been undone, as if it had been refused before it ran. */
  private void takeBack(Call call, String error) {
    Session session = call.session();
    session.stopWaiting();
    // A woken command may have blocked again, and then nobody else would tell its client.
    session.requestDelivery();
    session.select(session.databaseAtReplyStart);
    if (session.client.retractReply(session.replyStartBytes())) {
      stats.uncountCall(call.spec());
      refuse(session, call.spec(), error);
    } else {
      session.client.disconnect(false);
    }
  }

  void fail(Call call, String error) {
    stats.countFailure(call.spec());
    stats.countError(error);
    call.reply().error(error);
  }

  private void run(Call call) {
    Session session = call.session();
    CommandObserver[] watching = session.isBlocked() ? NO_OBSERVERS : observers;
    for (CommandObserver observer : watching) {
      observer.before(call);
    }
    if (engine.keyspace().usage().policy().countsAccess()) {
      KeyTouches.note(call);
    }
    int weight = stopwatch.weigh(call);
    long startNanos = weight == 0 ? 0 : engine.clock().monotonicNanos();
    Wait earlierWait = session.wait;
    try {
      call.spec().handler().handle(call);
    } catch (ErrorReply error) {
      fail(call, error.line());
    }
    engine.keyspace().settle();
    engine.admission().noteCommand(call);
    engine.tracking().afterCommand(call);
    if (earlierWait == null ? !session.isBlocked() : !earlierWait.blockedAgain) {
      session.principal().finishedCommands++;
      if (weight > 0) {
        stopwatch.listener.timed(call, engine.slice().check() - startNanos, weight);
      }
    }
    for (CommandObserver observer : watching) {
      observer.after(call);
    }
  }

  // The checks come in Redis's order, because only the first error shows.
  private @Nullable String refusal(Session session, CommandSpec spec, byte[][] args) {
    if (!spec.accepts(args.length)) {
      return ErrorReply.wrongArity(spec.name()).line();
    }
    if (!session.isAuthenticated() && !spec.has(Flag.NO_AUTH)) {
      return "NOAUTH Authentication required.";
    }
    Transaction transaction = session.transaction();
    if (transaction != null && spec.has(Flag.NO_MULTI)) {
      return "ERR Command not allowed inside a transaction";
    }
    String denial = denial(session, spec, args, Restrictions.Stage.DIRECT);
    if (denial != null) {
      return denial;
    }
    String detour = engine.router == null ? null : engine.router.refusal(session, spec, args);
    if (detour != null) {
      return detour;
    }
    engine.memory().review();
    String noRoom =
        transaction == null ? null : engine.admission().refusalInTransaction(spec, transaction);
    if (noRoom != null) {
      return noRoom;
    }
    String writeRefusal = engine.writeRefusal();
    if (writeRefusal != null
        && (spec.has(Flag.WRITE)
            || (transaction != null && isExec(spec) && transaction.writes()))) {
      return writeRefusal;
    }
    if (session.isSubscriberOnly() && !spec.has(Flag.WHILE_SUBSCRIBED)) {
      return "ERR Can't execute '"
          + spec.name()
          + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this"
          + " context";
    }
    if (engine.isClosed()) {
      return engine.closedError();
    }
    return spec.has(Flag.ALLOW_BUSY) ? null : engine.busyError();
  }

  private static @Nullable String denial(
      Session session, CommandSpec spec, byte[][] args, Restrictions.Stage stage) {
    Restrictions restrictions = session.restrictions;
    return restrictions == null ? null : restrictions.refusal(session, spec, args, stage);
  }

  private void refuse(Session session, @Nullable CommandSpec spec, String error) {
    if (spec != null) {
      stats.countRejection(spec);
    }
    if (spec != null && isExec(spec)) {
      session.endTransaction();
      String cause = error.startsWith("ERR ") ? error.substring("ERR ".length()) : error;
      boolean routed = engine.router != null && Router.gave(error);
      answerError(session, routed ? error : "EXECABORT Transaction discarded because of: " + cause);
      return;
    }
    Transaction transaction = session.transaction();
    if (transaction != null) {
      transaction.refuse();
    }
    answerError(session, error);
  }

  private void answerError(Session session, String error) {
    stats.countError(error);
    session.replies.error(error);
  }

  private static boolean isExec(CommandSpec spec) {
    return spec.has(Flag.RUNS_TRANSACTION);
  }
}
