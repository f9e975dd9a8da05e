package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.cluster.Routing;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.memory.Admission;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.step.Failures;
import org.jspecify.annotations.Nullable;

/** The checks that a client's command must pass before it runs or is queued. The engine is held. */
final class Preconditions {
  private final Routing routing;
  private final MemoryLimit memory;
  private final Admission admission;
  private final EngineStatus status;
  private final Failures failures;

  Preconditions(
      Routing routing,
      MemoryLimit memory,
      Admission admission,
      EngineStatus status,
      Failures failures) {
    this.routing = routing;
    this.memory = memory;
    this.admission = admission;
    this.status = status;
    this.failures = failures;
  }

  /** The error of the user's rules for a call, or null if they allow it. */
  static @Nullable String denial(Call call, Restrictions.Stage stage) {
    Restrictions restrictions = Restrictions.of(call.session());
    return restrictions == null
        ? null
        : restrictions.refusal(call.session(), call.spec(), call.args(), stage);
  }

  /** The error that the call must get, or null if it may go on. */
  @Nullable String refusal(Call call, @Nullable Transaction transaction) {
    try {
      return firstError(call, transaction);
    } catch (RuntimeException | Error failure) {
      // Making room in memory writes, and so may have left a step half done.
      failures.undoStep(failure);
      return Failures.report(call.spec().name(), failure);
    }
  }

  // The checks come in Redis's order, because only the first error shows.
  private @Nullable String firstError(Call call, @Nullable Transaction transaction) {
    Session session = call.session();
    CommandSpec spec = call.spec();
    if (!spec.accepts(call.count())) {
      return ErrorReply.wrongArity(spec.name()).line();
    }
    if (!session.isAuthenticated() && !spec.has(Flag.NO_AUTH)) {
      return "NOAUTH Authentication required.";
    }
    if (transaction != null && spec.has(Flag.NO_MULTI)) {
      return "ERR Command not allowed inside a transaction";
    }
    String denial = denial(call, Restrictions.Stage.DIRECT);
    if (denial != null) {
      return denial;
    }
    String redirection = routing.refusal(call);
    if (redirection != null) {
      return redirection;
    }
    memory.review();
    String noRoom = transaction == null ? null : admission.refusalInTransaction(spec, transaction);
    if (noRoom != null) {
      return noRoom;
    }
    String writeRefusal = status.writeRefusal();
    if (writeRefusal != null
        && (spec.has(Flag.WRITE)
            || (transaction != null && spec.has(Flag.RUNS_TRANSACTION) && transaction.writes()))) {
      return writeRefusal;
    }
    if (session.isSubscriberOnly() && !spec.has(Flag.WHILE_SUBSCRIBED)) {
      return "ERR Can't execute '"
          + spec.name()
          + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this"
          + " context";
    }
    if (status.isLoading() && !spec.has(Flag.LOADING)) {
      return "LOADING Redis is loading the dataset in memory";
    }
    if (status.isClosed()) {
      return status.closedError();
    }
    return spec.has(Flag.ALLOW_BUSY) ? null : status.busyError();
  }
}
