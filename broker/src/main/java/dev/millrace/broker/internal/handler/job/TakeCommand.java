package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.BLOCKING;
import static dev.millrace.broker.internal.command.Flag.CONSUMES;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.StepMemory;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.JobTaker;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Taking jobs, and waiting for them without taking any. */
final class TakeCommand {
  private static final long DEFAULT_LEASE_MILLIS = 30_000;

  /** A reply past the output limit would close its connection, and so would each resend. */
  private static final long MAX_TAKE_BYTES = 16 << 20;

  private static final int DELIVERY_BYTES = 512;

  private static final Blocking FOR_JOB =
      new Blocking(JobQueue.TYPE, Blocking.Mode.COMPETING, reply -> reply.array(0));
  private static final Blocking FOR_READINESS =
      new Blocking(JobQueue.TYPE, Blocking.Mode.OBSERVING, reply -> reply.integer(0))
          .onlyIf(value -> JobTaker.isReady((JobQueue) value));

  private final Jobs jobs;

  TakeCommand(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    family
        .add("JOB.TAKE", -2, this::take)
        .syntax(
            "queue:key [COUNT count:int] [LEASE lease-ms:int] [BLOCK block-ms:int] [HOLDER name [SERIAL serial:int]] [DETAILS]")
        .summary("Leases the next jobs of a queue, or waits for one.")
        .flags(WRITE, BLOCKING, CONSUMES)
        .key(KeyUse.READ_UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("JOB.READY", -2, this::ready)
        .syntax("queue:key [BLOCK block-ms:int]")
        .summary("Says whether a take would get a job, or waits until it would.")
        .flags(READONLY, BLOCKING)
        .key(KeyUse.INSPECT);
  }

  /** A reply ends with the job that reaches this size. */
  static long maxBytes(Call call) {
    return Math.min(MAX_TAKE_BYTES, call.memory().heap().takeBytes());
  }

  private void ready(Call call) {
    Args args = new Args(call, 2);
    Long blockMillis = args.skip("BLOCK") ? args.millis("BLOCK", 0) : null;
    args.expectEnd();
    boolean ready = JobTaker.isReady(jobs.read(call.db(), call.arg(1)));
    if (ready || blockMillis == null) {
      call.reply().integer(ready ? 1 : 0);
    } else {
      call.block(FOR_READINESS, call.args(1, 2), blockMillis);
    }
  }

  private void take(Call call) {
    Request request = new Request(new Args(call, 2));
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    StepMemory memory = call.memory();
    long maxBytes = maxBytes(call);
    request.fitInto(memory.deliveryRoomBytes());
    List<Job> resent = open == null ? null : request.retake(open);
    List<Job> taken =
        resent != null ? resent : open == null ? List.of() : request.take(open, maxBytes);
    if (taken.isEmpty() && resent == null && request.blockMillis != null) {
      call.block(FOR_JOB, call.args(1, 2), request.blockMillis);
      return;
    }
    call.reply().array(taken.size());
    for (Job job : taken) {
      JobReplies.writeDelivery(call.reply(), job, request.withDetails);
      ReportedLease.report(call, requireNonNull(open), job);
    }
  }

  private static final class Request {
    int count = 1;
    long leaseMillis = DEFAULT_LEASE_MILLIS;
    @Nullable Long blockMillis;
    byte @Nullable [] holder;
    @Nullable Long serial;
    boolean withDetails;

    Request(Args args) {
      while (args.hasMore()) {
        if (args.skip("COUNT")) {
          count = Math.min(args.integer("COUNT", 1, Integer.MAX_VALUE), Page.MAX_COUNT);
        } else if (args.skip("LEASE")) {
          leaseMillis = args.millis("LEASE", 1);
        } else if (args.skip("BLOCK")) {
          blockMillis = args.millis("BLOCK", 0);
        } else if (args.skip("DETAILS")) {
          withDetails = true;
        } else if (args.skip("HOLDER")) {
          holder = args.bytes();
        } else {
          args.expect("SERIAL");
          serial = args.number("SERIAL", Long.MIN_VALUE, Long.MAX_VALUE);
        }
      }
      if (serial != null && holder == null) {
        throw new ErrorReply("ERR SERIAL needs a HOLDER");
      }
    }

    /** A job takes more memory while it is held, so a full broker gives fewer at a time. */
    void fitInto(long roomBytes) {
      long jobBytes = DELIVERY_BYTES + (holder == null ? 0 : 3L * holder.length);
      count = (int) Math.min(count, Math.max(1, roomBytes / jobBytes));
    }

    @Nullable List<Job> retake(OpenQueue open) {
      return serial == null || holder == null
          ? null
          : JobTaker.retake(open, leaseMillis, holder, serial);
    }

    List<Job> take(OpenQueue open, long maxBytes) {
      return serial == null || holder == null
          ? JobTaker.take(open, count, maxBytes, leaseMillis, holder)
          : JobTaker.takeNumbered(open, count, maxBytes, leaseMillis, holder, serial);
    }
  }
}
