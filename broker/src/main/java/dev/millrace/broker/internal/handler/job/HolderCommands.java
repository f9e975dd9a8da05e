package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.CONSUMES;
import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.UPKEEP;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.jobs.Ending;
import dev.millrace.broker.internal.jobs.Flows;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.Leases;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.jobs.Spawner;
import dev.millrace.broker.internal.jobs.Verdict;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The commands of a worker that holds a job: it completes or fails the job, renews its lease, or
 * reports progress. Each needs the lease's token.
 */
final class HolderCommands {
  private static final long ROOM_FOR_TRACES_BYTES = 1 << 20;
  private static final String HELD = "queue:key id token";

  private final Jobs jobs;

  /**
   * One parsed statement about a job.
   *
   * @param ending how it ends the delivery, if it does
   */
  @SuppressWarnings("ArrayRecordComponent") // Statements are never compared.
  private record Statement(
      byte[] id, long token, @Nullable Ending ending, BiConsumer<OpenQueue, Job> action) {
    /** Reads what ending the job would need from the disk, which may be damaged. */
    void prepare(@Nullable OpenQueue open) {
      if (open != null
          && (ending == Ending.DONE || ending == Ending.FAILED)
          && open.mayReportToColdJob()) {
        Job job = open.queue().find(id);
        if (job != null && job.token() == token) {
          Flows.readParent(open, job);
        }
      }
    }

    Verdict apply(Call call, @Nullable OpenQueue open) {
      if (open == null) {
        return Verdict.STALE;
      }
      Job job = Leases.held(open.queue(), id, token);
      if (job == null) {
        if (ending != null) {
          Leases.letGo(open, id, token);
        }
        return Leases.verdictOnLost(open.queue(), id, token, ending);
      }
      action.accept(open, job);
      if (ending == null) {
        ReportedLease.report(call, open, job);
      }
      return Verdict.OK;
    }
  }

  HolderCommands(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    single(
            family,
            "JOB.DONE",
            -4,
            args -> done(args.bytes(), args.token(), args.skip("RESULT") ? args.bytes() : null))
        .syntax(HELD + " [RESULT value]")
        .summary("Completes a held job.")
        .flags(CONSUMES);
    single(
            family,
            "JOB.FAIL",
            -5,
            args ->
                fail(
                    args.bytes(), args.token(), args.bytes(), pauseAfterFailure(args), trace(args)))
        .syntax(HELD + " reason [FATAL|DELAY delay-ms:int] [TRACE trace]")
        .summary("Uses up an attempt of a held job.")
        .flags(CONSUMES);
    single(family, "JOB.SNOOZE", 5, HolderCommands::snooze)
        .syntax(HELD + " delay-ms:int")
        .summary("Gives a held job back without using an attempt.")
        .flags(CONSUMES);
    single(
            family,
            "JOB.EXTEND",
            5,
            args -> extend(args.bytes(), args.token(), args.millis("the lease", 1)))
        .syntax(HELD + " lease-ms:int")
        .summary("Makes a held job's lease end some time from now.");
    single(family, "JOB.PROGRESS", 5, args -> progress(args.bytes(), args.token(), args.bytes()))
        .syntax(HELD + " value")
        .summary("Reports how far a held job has come.")
        .flags(DENYOOM, UPKEEP);
    single(family, "JOB.LOG", -5, HolderCommands::log)
        .syntax(HELD + " line...")
        .summary("Adds lines to a held job's log.")
        .flags(DENYOOM, UPKEEP);
    family
        .add("JOB.SPAWN", -5, call -> one(new Args(call, 2), HolderCommands::spawn))
        .syntax(
            HELD
                + " numqueues:int [queues:key...] ["
                + FlowParser.MEMBER_SYNTAX
                + "]... [OVERLIMIT]")
        .summary("Adds children to a held job, which runs again when they are done.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.UPDATE), KeySpec.counted(4, KeyUse.INSERT))
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("JOB.ACK", -6, call -> many(new Args(call, 2), HolderCommands::acknowledgement))
        .syntax(
            "queue:key (DONE id token result|FAIL id token reason [TRACE trace]|FATAL id token reason [TRACE trace]|SNOOZE id token delay-ms:int)...")
        .summary("Completes, fails or snoozes several held jobs.")
        .flags(WRITE, CONSUMES)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("JOB.RENEW", -5, this::renew)
        .syntax("queue:key lease-ms:int (id token)...")
        .summary("Extends the leases of several held jobs.")
        .flags(WRITE)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
  }

  private Declaration single(
      CommandTable.Family family, String name, int arity, Function<Args, Statement> parser) {
    return family
        .add(name, arity, call -> one(new Args(call, 2), parser))
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
  }

  private void one(Args args, Function<Args, Statement> parser) {
    Call call = args.call;
    Statement statement = parser.apply(args);
    args.expectEnd();
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    statement.prepare(open);
    switch (statement.apply(call, open)) {
      case OK -> call.reply().ok();
      case CANCELLED -> throw new ErrorReply("STALE the job was cancelled");
      case TIMEOUT -> throw new ErrorReply("STALE the job timed out");
      case STALE -> throw new ErrorReply("STALE the token no longer holds the job");
    }
  }

  private void many(Args args, Function<Args, Statement> parser) {
    Call call = args.call;
    List<Statement> statements = new ArrayList<>();
    while (args.hasMore()) {
      statements.add(parser.apply(args));
    }
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    for (Statement statement : statements) {
      statement.prepare(open);
    }
    call.reply().array(statements.size());
    for (Statement statement : statements) {
      call.reply().simple(statement.apply(call, open).name());
    }
  }

  private void renew(Call call) {
    Args args = new Args(call, 2);
    long leaseMillis = args.millis("the lease", 1);
    many(args, rest -> extend(rest.bytes(), rest.token(), leaseMillis));
  }

  private static Statement acknowledgement(Args args) {
    if (args.skip("DONE")) {
      return done(args.bytes(), args.token(), nullIfEmpty(args.bytes()));
    }
    if (args.skip("SNOOZE")) {
      return snooze(args);
    }
    boolean fatal = args.skip("FATAL");
    if (!fatal) {
      args.expect("FAIL");
    }
    return fail(
        args.bytes(),
        args.token(),
        args.bytes(),
        fatal ? Leases.FATAL : Leases.OWN_BACKOFF,
        trace(args));
  }

  private static Statement done(byte[] id, long token, byte @Nullable [] result) {
    return new Statement(id, token, Ending.DONE, (open, job) -> Leases.complete(open, job, result));
  }

  private static Statement fail(
      byte[] id, long token, byte[] reason, long pauseMillis, byte @Nullable [] trace) {
    return new Statement(
        id,
        token,
        Ending.FAILED,
        (open, job) -> Leases.fail(open, job, reason, trace, pauseMillis));
  }

  private static Statement extend(byte[] id, long token, long leaseMillis) {
    return new Statement(id, token, null, (open, job) -> Leases.lease(open, job, leaseMillis));
  }

  private static Statement snooze(Args args) {
    byte[] id = args.bytes();
    long token = args.token();
    long pauseMillis = args.millis("the delay", 0);
    return new Statement(
        id, token, Ending.SNOOZED, (open, job) -> Leases.snooze(open, job, pauseMillis));
  }

  private static Statement spawn(Args args) {
    byte[] id = args.bytes();
    long token = args.token();
    AddOptions options = new AddOptions();
    List<Flows.Member> members =
        FlowParser.parse(args, Spawner.root(args.call.arg(1)), options::readOverLimit);
    // These are follow-ups, without which a full broker could not finish the job.
    args.call.memory().useReserve();
    return new Statement(
        id,
        token,
        Ending.SPAWNED,
        (open, job) -> Spawner.spawn(open, job, members, options.overLimit));
  }

  private static Statement progress(byte[] id, long token, byte[] value) {
    return new Statement(id, token, null, (open, job) -> Leases.progress(open, job, value));
  }

  private static Statement log(Args args) {
    List<byte[]> lines = new ArrayList<>();
    Statement statement =
        new Statement(
            args.bytes(), args.token(), null, (open, job) -> Leases.log(open, job, lines));
    while (args.hasMore()) {
      lines.add(args.bytes());
    }
    return statement;
  }

  /**
   * A broker that is nearly out of room drops the trace, so that it can take the failure itself.
   */
  private static byte @Nullable [] trace(Args args) {
    byte[] trace = args.skip("TRACE") ? args.bytes() : null;
    return args.call.memory().deliveryRoomBytes() < ROOM_FOR_TRACES_BYTES ? null : trace;
  }

  private static long pauseAfterFailure(Args args) {
    if (args.skip("FATAL")) {
      return Leases.FATAL;
    }
    return args.skip("DELAY") ? args.millis("DELAY", 0) : Leases.OWN_BACKOFF;
  }

  private static byte @Nullable [] nullIfEmpty(byte[] bytes) {
    return bytes.length == 0 ? null : bytes;
  }
}
