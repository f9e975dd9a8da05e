package dev.millrace.broker.internal.handler.transaction;

import static dev.millrace.broker.internal.command.Flag.ALLOW_BUSY;
import static dev.millrace.broker.internal.command.Flag.CLOSES_TRANSACTION;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NEVER_QUEUED;
import static dev.millrace.broker.internal.command.Flag.NEVER_TOUCHES;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.OPENS_TRANSACTION;
import static dev.millrace.broker.internal.command.Flag.RUNS_TRANSACTION;
import static dev.millrace.broker.internal.command.Flag.SKIP_SLOWLOG;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static dev.millrace.broker.internal.command.Flag.STATEFUL;
import static dev.millrace.broker.internal.command.Flag.UNDOABLE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.engine.Dispatcher;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Watches;

/** {@code MULTI}, {@code EXEC} and {@code WATCH}. */
public final class TransactionCommands {
  private final Watches watches;
  private final Dispatcher dispatcher;

  private TransactionCommands(Watches watches, Dispatcher dispatcher) {
    this.watches = watches;
    this.dispatcher = dispatcher;
  }

  public static void install(Engine engine) {
    TransactionCommands commands = new TransactionCommands(engine.watches(), engine.dispatcher());
    CommandTable.Family transactions = engine.commands().family(Group.TRANSACTIONS);
    Flag[] control = {NOSCRIPT, LOADING, STALE, FAST, ALLOW_BUSY, STATEFUL};
    transactions
        .add("MULTI", 1, TransactionCommands::multi)
        .summary("Starts to queue commands for EXEC.")
        .flags(control)
        .flags(NEVER_QUEUED, OPENS_TRANSACTION);
    transactions
        .add("EXEC", 1, commands::exec)
        .summary("Runs the queued commands as one step, stored whole or not at all.")
        .flags(NOSCRIPT, LOADING, STALE, SKIP_SLOWLOG, NEVER_QUEUED, STATEFUL)
        .flags(RUNS_TRANSACTION, CLOSES_TRANSACTION);
    transactions
        .add("DISCARD", 1, TransactionCommands::discard)
        .summary("Drops the queued commands and the watched keys.")
        .flags(control)
        .flags(NEVER_QUEUED, CLOSES_TRANSACTION);
    transactions
        .add("WATCH", -2, commands::watch)
        .syntax("key...")
        .summary("Makes the next EXEC run nothing if one of these keys changes first.")
        .flags(control)
        .flags(NEVER_QUEUED, NEVER_TOUCHES)
        .keys(KeySpec.from(1, KeyUse.INSPECT));
    transactions
        .add("UNWATCH", 1, commands::unwatch)
        .summary("Drops the watched keys.")
        .flags(control)
        .flags(UNDOABLE);
  }

  private static void multi(Call call) {
    if (call.session().isInTransaction()) {
      throw new ErrorReply("ERR MULTI calls can not be nested");
    }
    Transaction.begin(call.session());
    call.reply().ok();
  }

  private void exec(Call call) {
    Transaction transaction = Transaction.of(call.session());
    if (transaction == null) {
      throw new ErrorReply("ERR EXEC without MULTI");
    }
    boolean dirty = watches.isDirty(call.session());
    call.session().endTransaction();
    if (transaction.isRefused()) {
      throw new ErrorReply("EXECABORT Transaction discarded because of previous errors.");
    }
    if (dirty) {
      call.reply().nullArray();
      return;
    }
    call.reply().array(transaction.calls().size());
    transaction.calls().forEach(dispatcher::runNested);
  }

  private static void discard(Call call) {
    if (!call.session().isInTransaction()) {
      throw new ErrorReply("ERR DISCARD without MULTI");
    }
    call.session().endTransaction();
    call.reply().ok();
  }

  private void watch(Call call) {
    if (call.session().isInTransaction()) {
      throw new ErrorReply("ERR WATCH inside MULTI is not allowed");
    }
    for (byte[] key : call.argsFrom(1)) {
      watches.watch(call.session(), key);
    }
    call.reply().ok();
  }

  private void unwatch(Call call) {
    watches.forget(call.session());
    call.reply().ok();
  }
}
