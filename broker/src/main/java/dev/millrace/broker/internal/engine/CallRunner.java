package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.blocking.BlockedCall;
import dev.millrace.broker.internal.cluster.Routing;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.KeyTouches;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Quarantine.KeySetAside;
import dev.millrace.broker.internal.memory.Admission;
import dev.millrace.broker.internal.memory.MemoryErrors;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.CommandStats;
import dev.millrace.broker.internal.stats.Stopwatch;
import dev.millrace.broker.internal.step.Failures;
import dev.millrace.broker.internal.step.Recorder;
import dev.millrace.broker.internal.step.TimeSlice;
import dev.millrace.broker.internal.tracking.Tracking;
import dev.millrace.broker.time.Clock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the handler of a call that has passed its checks. Around it come the observers, the timing,
 * the admission of the step's growth, and the undoing of a step that fails. The engine is held.
 */
final class CallRunner {
  private static final CommandObserver[] NO_OBSERVERS = {};

  private final Keyspace keyspace;
  private final Journal journal;
  private final Recorder recorder;
  private final PendingOutput output;
  private final Admission admission;
  private final Tracking tracking;
  private final Routing routing;
  private final Failures failures;
  private final CommandStats stats;
  private final Stopwatch stopwatch;
  private final TimeSlice slice;
  private final Clock clock;
  private CommandObserver[] observers = NO_OBSERVERS;

  CallRunner(
      Keyspace keyspace,
      Journal journal,
      Recorder recorder,
      PendingOutput output,
      Admission admission,
      Tracking tracking,
      Routing routing,
      Failures failures,
      CommandStats stats,
      Stopwatch stopwatch,
      TimeSlice slice,
      Clock clock) {
    this.keyspace = keyspace;
    this.journal = journal;
    this.recorder = recorder;
    this.output = output;
    this.admission = admission;
    this.tracking = tracking;
    this.routing = routing;
    this.failures = failures;
    this.stats = stats;
    this.stopwatch = stopwatch;
    this.slice = slice;
    this.clock = clock;
  }

  void addObserver(CommandObserver observer) {
    observers =
        Stream.concat(Stream.of(observers), Stream.of(observer))
            .distinct()
            .toArray(CommandObserver[]::new);
  }

  void removeObserver(CommandObserver observer) {
    observers =
        Stream.of(observers).filter(each -> each != observer).toArray(CommandObserver[]::new);
  }

  /** Runs a call that is nested in none, so that an unexpected failure ends with it. */
  void runAlone(Call call) {
    Session session = call.session();
    Session interrupted = output.beginReply(session);
    session.beginReply();
    int databaseBefore = session.databaseIndex();
    // A woken call joins a step that has effects already.
    int effectBytesBefore = recorder.stepBytes();
    boolean mayGrow = admission.begin(call);
    try {
      run(call);
      String noRoom = mayGrow ? admission.end() : null;
      if (noRoom != null) {
        takeBack(call, databaseBefore, noRoom);
      }
    } catch (RuntimeException | Error failure) {
      boolean undone = mayGrow && admission.abort();
      String noRoom = undone ? MemoryErrors.of(failure, call.memory().heap()) : null;
      if (noRoom != null) {
        takeBack(call, databaseBefore, noRoom);
      } else if (undone && Failures.isDamage(failure)) {
        takeBack(call, databaseBefore, failures.reportDamage(failure));
      } else {
        answerFailure(call, effectBytesBefore, failure);
      }
    } finally {
      output.endReply(interrupted);
    }
  }

  /** Runs a queued command inside the step of {@code EXEC}, unless that has no room for it. */
  void runQueued(Call call) {
    String noRoom = admission.refusalInStep(call.spec());
    if (noRoom != null) {
      fail(call, noRoom);
    } else {
      run(call);
    }
  }

  /** Runs a call inside the step that is under way. */
  void run(Call call) {
    Session session = call.session();
    CommandObserver[] watching = session.isBlocked() ? NO_OBSERVERS : observers;
    for (CommandObserver observer : watching) {
      observer.before(call);
    }
    if (keyspace.usage().policy().countsAccess()) {
      KeyTouches.note(call);
    }
    int weight = stopwatch.weigh(call);
    long startNanos = weight == 0 ? 0 : clock.monotonicNanos();
    BlockedCall earlierWait = BlockedCall.of(session);
    handle(call);
    keyspace.settle();
    admission.noteCommand(call);
    tracking.afterCommand(call);
    if (earlierWait == null ? !session.isBlocked() : !earlierWait.isBlockedAgain()) {
      session.principal().countFinishedCommand();
      if (weight > 0) {
        stopwatch.record(call, slice.check() - startNanos, weight);
      }
    }
    for (CommandObserver observer : watching) {
      observer.after(call);
    }
  }

  private void handle(Call call) {
    Client client = call.session().client();
    long replyMark = call.isNested() ? client.markNestedReply() : 0;
    int effectBytesBefore = recorder.stepBytes();
    try {
      call.spec().handler().handle(call);
    } catch (ErrorReply error) {
      fail(call, error.line());
    } catch (DamagedBlockException | KeySetAside failure) {
      // A handler reads blocks before it changes anything, so only its reply must be taken back.
      // A reading command's effects are those of keys that expired, which are whole unless that
      // failed.
      boolean isClean =
          recorder.stepBytes() == effectBytesBefore
              || (call.spec().has(Flag.READONLY) && !(failure instanceof KeySetAside));
      if (!Failures.isDamage(failure) || !isClean) {
        throw failure;
      }
      if (call.isNested()
          ? client.retractNestedReply(replyMark)
          : client.retractReply(call.session().replyStartBytes())) {
        fail(call, failures.reportDamage(failure));
      } else {
        client.disconnect(false);
      }
    }
  }

  /** Answers a command that does not run. That also dooms the transaction that it is in. */
  void refuse(Session session, @Nullable CommandSpec spec, String error) {
    if (spec != null) {
      stats.of(session).countRejection(spec);
    }
    if (spec != null && spec.has(Flag.RUNS_TRANSACTION)) {
      session.endTransaction();
      String cause = error.startsWith("ERR ") ? error.substring("ERR ".length()) : error;
      boolean routed = routing.isRoutingError(error);
      answerError(session, routed ? error : "EXECABORT Transaction discarded because of: " + cause);
      return;
    }
    Transaction transaction = Transaction.of(session);
    if (transaction != null) {
      transaction.refuse();
    }
    answerError(session, error);
  }

  private void answerError(Session session, String error) {
    stats.of(session).countError(error);
    session.replies().error(error);
  }

  private void fail(Call call, String error) {
    stats.of(call.session()).countFailure(call.spec(), error);
    call.reply().error(error);
  }

  /** Answers a call that has been undone, as if it had been refused before it ran. */
  private void takeBack(Call call, int databaseBefore, String error) {
    Session session = call.session();
    session.stopWaiting();
    // A woken command may have blocked again, and then nobody else would tell its client.
    session.requestDelivery();
    session.select(databaseBefore);
    if (session.client().retractReply(session.replyStartBytes())) {
      stats.of(session).uncountCall(call.spec());
      refuse(session, call.spec(), error);
    } else {
      session.client().disconnect(false);
    }
  }

  /** Undoes a call that threw, and gives an error in place of what it has replied so far. */
  private void answerFailure(Call call, int effectBytesBefore, Throwable failure) {
    Session session = call.session();
    Client client = session.client();
    // It is undone first, since all else needs memory, and may fail too.
    keyspace.settleAfterFailure();
    boolean undone = recorder.stepBytes() > effectBytesBefore && failures.undoStep(failure);
    session.stopWaiting();
    String error = Failures.report(call.spec().name(), failure);
    if (!client.retractReply(session.replyStartBytes())) {
      client.disconnect(false);
    } else if (undone) {
      // The earlier replies may be lost with the undone state. The error is true in any case, so it
      // must not wait for the journal.
      client.seal(journal.readBarrier());
      fail(call, error);
      client.seal(Client.UNCONDITIONAL);
    } else {
      fail(call, error);
    }
  }
}
