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
import dev.millrace.broker.internal.command.Engine;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.reply.ErrorReply;

/** {@code MULTI}, {@code EXEC} and {@code WATCH}. */
public final class TransactionCommands {
  private TransactionCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family transactions = engine.commands().family(Group.TRANSACTIONS);
    Flag[] control = {NOSCRIPT, LOADING, STALE, FAST, ALLOW_BUSY, STATEFUL};
    transactions
        .add("MULTI", 1, TransactionCommands::multi)
        .summary("Starts to queue commands for EXEC.")
        .flags(control)
        .flags(NEVER_QUEUED, OPENS_TRANSACTION);
    transactions
        .add("EXEC", 1, TransactionCommands::exec)
        .summary("Runs the queued commands as one step, stored whole or not at all.")
        .flags(NOSCRIPT, LOADING, STALE, SKIP_SLOWLOG, NEVER_QUEUED, STATEFUL)
        .flags(RUNS_TRANSACTION, CLOSES_TRANSACTION);
    transactions
        .add("DISCARD", 1, TransactionCommands::discard)
        .summary("Drops the queued commands and the watched keys.")
        .flags(control)
        .flags(NEVER_QUEUED, CLOSES_TRANSACTION);
    transactions
        .add("WATCH", -2, TransactionCommands::watch)
        .syntax("key...")
        .summary("Makes the next EXEC run nothing if one of these keys changes first.")
        .flags(control)
        .flags(NEVER_QUEUED, NEVER_TOUCHES)
        .keys(KeySpec.from(1, KeyUse.INSPECT));
    transactions
        .add("UNWATCH", 1, TransactionCommands::unwatch)
        .summary("Drops the watched keys.")
        .flags(control)
        .flags(UNDOABLE);
  }

  private static void multi(Call call) {
    if (call.session().transaction() != null) {
      throw new ErrorReply("ERR MULTI calls can not be nested");
    }
    call.session().beginTransaction();
    call.reply().ok();
  }

  private static void exec(Call call) {
    Transaction transaction = call.session().transaction();
    if (transaction == null) {
      throw new ErrorReply("ERR EXEC without MULTI");
    }
    boolean disturbed = call.engine().watches().isDisturbed(call.session());
    call.session().endTransaction();
    if (transaction.isRefused()) {
      throw new ErrorReply("EXECABORT Transaction discarded because of previous errors.");
    }
    if (disturbed) {
      call.reply().nullArray();
      return;
    }
    call.reply().array(transaction.calls().size());
    transaction.calls().forEach(call.engine().dispatcher()::runNested);
  }

  private static void discard(Call call) {
    if (call.session().transaction() == null) {
      throw new ErrorReply("ERR DISCARD without MULTI");
    }
    call.session().endTransaction();
    call.reply().ok();
  }

  private static void watch(Call call) {
    if (call.session().transaction() != null) {
      throw new ErrorReply("ERR WATCH inside MULTI is not allowed");
    }
    for (byte[] key : call.argsFrom(1)) {
      call.engine().watches().watch(call.session(), key);
    }
    call.reply().ok();
  }

  private static void unwatch(Call call) {
    call.engine().watches().forget(call.session());
    call.reply().ok();
  }
}
