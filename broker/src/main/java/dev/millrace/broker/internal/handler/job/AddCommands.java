package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.acl.ParentQueues;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.jobs.AddResult;
import dev.millrace.broker.internal.jobs.AddStatus;
import dev.millrace.broker.internal.jobs.Flows;
import dev.millrace.broker.internal.jobs.JobAdder;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.jobs.WaitingLimit;
import java.util.ArrayList;
import java.util.List;

/** Adding one job, many, or a tree of them. */
final class AddCommands {
  private final Jobs jobs;

  AddCommands(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    family
        .add("JOB.ADD", -3, this::add)
        .syntax("queue:key " + JobParser.SYNTAX + " " + AddOptions.SYNTAX)
        .summary("Adds a job to a queue.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("JOB.MADD", -4, this::addMany)
        .syntax("queue:key (JOB " + JobParser.SYNTAX + ")... " + AddOptions.SYNTAX)
        .summary("Adds several jobs to a queue, all or none.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.INSERT)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("FLOW.ADD", -7, this::addFlow)
        .syntax(
            "numqueues:int queues:key... ("
                + FlowParser.MEMBER_SYNTAX
                + ")... "
                + AddOptions.SYNTAX)
        .summary("Adds a tree of jobs, in which each parent runs after its children.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.counted(1, KeyUse.INSERT))
        .indirectKeys(IndirectKeys.NONE);
  }

  private void add(Call call) {
    Args args = new Args(call, 2);
    AddOptions options = new AddOptions();
    NewJob job = parse(args, options);
    args.expectEnd();
    OpenQueue open = jobs.openOrCreate(call.db(), call.arg(1));
    if (!WaitingLimit.hasRoom(open.queue(), 1)) {
      requireRoom(open, options, List.of(job));
    }
    if (options.producer == null) {
      options.write(call.reply(), JobAdder.add(open, job));
      return;
    }
    List<AddResult> results = options.producer.add(open, List.of(job));
    admitIfNothingAdded(call, results);
    options.write(call.reply(), results.get(0));
  }

  private void addMany(Call call) {
    Args args = new Args(call, 2);
    AddOptions options = new AddOptions();
    List<NewJob> batch = new ArrayList<>();
    while (args.hasMore()) {
      args.expect("JOB");
      batch.add(parse(args, options));
    }
    OpenQueue open = jobs.openOrCreate(call.db(), call.arg(1));
    if (!WaitingLimit.hasRoom(open.queue(), batch.size())) {
      requireRoom(open, options, batch);
    }
    if (options.producer != null) {
      reply(call, options, options.producer.add(open, batch));
      return;
    }
    call.reply().array(batch.size());
    for (NewJob job : batch) {
      options.write(call.reply(), JobAdder.add(open, job));
    }
  }

  private static void requireRoom(OpenQueue open, AddOptions options, List<NewJob> batch) {
    if (!options.overLimit) {
      WaitingLimit.require(
          open, options.producer == null ? batch : options.producer.unseen(open.queue(), batch));
    }
  }

  /** Reads a job for the queue that the command names first. */
  private NewJob parse(Args args, AddOptions options) {
    NewJob job = JobParser.parse(args, JobParser.Use.ADD, options::read);
    if (job.replaces && job.id != null && JobAdder.isReservedId(job.id)) {
      byte[] key = args.call.arg(1);
      if (!JobAdder.hasGenerated(jobs.read(args.call.db(), key), key, job.id)) {
        throw JobParser.reservedId();
      }
    }
    if (job.replaces && job.id != null && args.call.isRestricted()) {
      // Only parsing tells which jobs are replaced, so the declaration cannot name their parents.
      args.call.requireAccess(ParentQueues.ofJob(args.call.db(), args.call.arg(1), job.id));
    }
    return job;
  }

  private void addFlow(Call call) {
    AddOptions options = new AddOptions();
    List<Flows.Member> members = FlowParser.parse(new Args(call, 1), null, options::read);
    reply(
        call,
        options,
        options.producer == null
            ? jobs.flows().add(call.db(), members, options.overLimit)
            : options.producer.addFlow(jobs, call.db(), members, options.overLimit));
  }

  private static void reply(Call call, AddOptions options, List<AddResult> results) {
    admitIfNothingAdded(call, results);
    call.reply().array(results.size());
    results.forEach(result -> options.write(call.reply(), result));
  }

  /**
   * An add that only repeats earlier ones stores just its producer's mark. That is so little that a
   * full broker need not refuse it.
   */
  private static void admitIfNothingAdded(Call call, List<AddResult> results) {
    for (AddResult result : results) {
      if (result.status() == AddStatus.ADDED || result.status() == AddStatus.REPLACED) {
        return;
      }
    }
    if (!call.isNested()) {
      call.memory().useReserve();
    }
  }
}
