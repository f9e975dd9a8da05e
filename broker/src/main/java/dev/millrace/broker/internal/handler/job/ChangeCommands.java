package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.acl.ParentQueues;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Handler;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.jobs.GroupHalts;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobAdmin;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.JobUpdate;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.ToIntBiFunction;

/** Changing jobs by hand, one at a time or many. */
final class ChangeCommands {
  private static final String LIMIT_SYNTAX = " [LIMIT count:int]";

  private final Jobs jobs;

  ChangeCommands(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    single(family, "JOB.CANCEL", JobAdmin::cancel)
        .summary("Cancels an unfinished job, even a running one.");
    onJob(family, "JOB.RETRY", -3, this::retry)
        .syntax("queue:key id [ONLY states]")
        .summary("Runs a finished job again, with all its attempts.");
    single(family, "JOB.PROMOTE", JobAdmin::promote)
        .summary("Makes a delayed job wait now.")
        .indirectKeys(IndirectKeys.NONE);
    onJob(family, "JOB.REMOVE", -3, this::remove)
        .syntax("queue:key id [ONLY states]")
        .summary("Deletes a job that is not running.")
        .key(KeyUse.DELETE);
    family
        .add("JOB.UPDATE", -5, this::update)
        .syntax(
            "queue:key id [PRIORITY priority:int] [DELAY delay-ms:int|AT unix-ms:time] [PAYLOAD payload]")
        .summary("Changes a job's priority, time or payload.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("QUEUE.DRAIN", -2, this::drain)
        .syntax("queue:key [DELAYED]" + LIMIT_SYNTAX)
        .summary("Deletes waiting jobs, and delayed ones if asked.")
        .flags(WRITE)
        .key(KeyUse.DELETE);
    family
        .add("QUEUE.CLEAN", -3, this::clean)
        .syntax("queue:key state [AGE age-ms:int]" + LIMIT_SYNTAX)
        .summary("Deletes the jobs of one state.")
        .flags(WRITE)
        .key(KeyUse.DELETE);
    family
        .add("QUEUE.RETRY", -2, call -> changeMany(call, JobAdmin::retryFailed))
        .syntax("queue:key" + LIMIT_SYNTAX)
        .summary("Runs the failed jobs again.")
        .flags(WRITE)
        .key(KeyUse.UPDATE);
    family
        .add(
            "QUEUE.PROMOTE",
            -2,
            call ->
                changeMany(
                    call,
                    (open, limit) ->
                        JobAdmin.sweep(open, JobState.DELAYED, limit, JobAdmin::promote)))
        .syntax("queue:key" + LIMIT_SYNTAX)
        .summary("Makes the delayed jobs wait now.")
        .flags(WRITE)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
  }

  private Declaration single(
      CommandTable.Family family, String name, BiPredicate<OpenQueue, Job> change) {
    return onJob(family, name, 3, call -> change(call, change));
  }

  private static Declaration onJob(
      CommandTable.Family family, String name, int arity, Handler handler) {
    return family
        .add(name, arity, handler)
        .syntax("queue:key id")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE)
        .indirectKeys((db, args) -> ParentQueues.ofJob(db, args[1], args[2]));
  }

  private void change(Call call, BiPredicate<OpenQueue, Job> change) {
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    Job job = open == null ? null : open.queue().find(call.arg(2));
    call.reply().integer(open != null && job != null && change.test(open, job) ? 1 : 0);
  }

  private void retry(Call call) {
    Set<JobState> states = statesAskedFor(call);
    change(call, (open, job) -> states.contains(job.state()) && JobAdmin.retry(open, job));
  }

  /** A job that has been trimmed may still halt its group, and then that halt is what goes. */
  private void remove(Call call) {
    Set<JobState> states = statesAskedFor(call);
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    Job job = open == null ? null : open.queue().find(call.arg(2));
    boolean removed =
        open != null
            && states.contains(job == null ? JobState.FAILED : job.state())
            && (job == null ? GroupHalts.release(open, call.arg(2)) : JobAdmin.remove(open, job));
    call.reply().integer(removed ? 1 : 0);
  }

  /** Reads the {@code ONLY} that may follow the id. */
  private static Set<JobState> statesAskedFor(Call call) {
    Args args = new Args(call, 3);
    Set<JobState> states =
        args.skip("ONLY") ? args.choices("state", JobState.class) : EnumSet.allOf(JobState.class);
    args.expectEnd();
    return states;
  }

  private void update(Call call) {
    Args args = new Args(call, 3);
    JobUpdate update = new JobUpdate();
    while (args.hasMore()) {
      if (args.skip("PRIORITY")) {
        update.priority = args.priority();
      } else if (args.skip("PAYLOAD")) {
        update.payload = args.bytes();
      } else if (update.dueAtMillis != null) {
        throw args.unexpected();
      } else if (args.skip("DELAY")) {
        update.dueAtMillis = call.nowMillis() + args.millis("DELAY", 0);
      } else {
        args.expect("AT");
        update.dueAtMillis = args.millis("AT", 0);
      }
    }
    change(call, update::apply);
  }

  private void drain(Call call) {
    Args args = new Args(call, 2);
    boolean delayed = args.skip("DELAYED");
    int limit = limit(args);
    delayed |= args.skip("DELAYED");
    args.expectEnd();
    int removed = sweep(call, JobState.WAITING, limit, JobAdmin::remove);
    call.reply()
        .integer(
            removed
                + (delayed ? sweep(call, JobState.DELAYED, limit - removed, JobAdmin::remove) : 0));
  }

  private void clean(Call call) {
    Args args = new Args(call, 2);
    JobState state = args.state();
    if (state == JobState.ACTIVE) {
      throw new ErrorReply("ERR active jobs cannot be cleaned; cancel them first");
    }
    boolean aged = args.skip("AGE");
    if (aged && !state.isFinished()) {
      throw new ErrorReply("ERR AGE is for completed, failed and cancelled jobs");
    }
    long ageMillis = aged ? args.millis("AGE", 0) : 0;
    int limit = limit(args);
    args.expectEnd();
    call.reply()
        .integer(
            sweep(call, state, limit, (open, job) -> JobAdmin.removeIfOlder(open, job, ageMillis)));
  }

  private void changeMany(Call call, ToIntBiFunction<OpenQueue, Integer> change) {
    Args args = new Args(call, 2);
    int limit = limit(args);
    args.expectEnd();
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    call.reply().integer(open == null ? 0 : change.applyAsInt(open, limit));
  }

  private int sweep(Call call, JobState state, int limit, BiPredicate<OpenQueue, Job> change) {
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    return open == null ? 0 : JobAdmin.sweep(open, state, limit, change);
  }

  private static int limit(Args args) {
    return args.skip("LIMIT") ? args.integer("LIMIT", 1, Page.MAX_COUNT) : Page.MAX_COUNT;
  }
}
