package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobAdder;
import dev.millrace.broker.internal.jobs.JobOptions;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.function.Predicate;

/** Reads a payload and its options, for every command that describes a job. */
final class JobParser {
  static final String TUNING_SYNTAX =
      "[NAME name] [PRIORITY priority:int] [LIFO] [ATTEMPTS attempts:int]"
          + " [BACKOFF (FIXED|EXPONENTIAL) pause-ms:int] [MAXBACKOFF longest-ms:int]"
          + " [JITTER percent:int] [TIMEOUT (timeout-ms:int|NONE)] [GROUP group] [HEADER (header-name header-value)]...";
  static final String SINGLE_SYNTAX =
      "[ID id] [DELAY delay-ms:int|AT unix-ms:time] " + TUNING_SYNTAX;
  static final String SYNTAX =
      "payload "
          + SINGLE_SYNTAX
          + " [REPLACE] [DEDUP dedup-key|THROTTLE throttle-key quiet-ms:int|DEBOUNCE debounce-key wait-ms:int]";

  /** What the job is for, which decides the options that it may have. */
  enum Use {
    ADD,
    FLOW,
    SCHEDULE
  }

  private JobParser() {}

  /** Stops at the first argument that is no option for this use. */
  static NewJob parse(Args args, Use use) {
    return parse(args, use, rest -> false);
  }

  /**
   * @param other reads one option that is the command's and not the job's, if one comes next
   */
  static NewJob parse(Args args, Use use, Predicate<Args> other) {
    NewJob job = new NewJob(args.bytes(), new JobOptions());
    boolean more = true;
    while (more && args.hasMore()) {
      more =
          other.test(args)
              || (use != Use.SCHEDULE && readIdOrTime(args, job))
              || readTuning(args, job.options)
              || (use != Use.FLOW && readDedup(args, job, use));
    }
    if (job.options.lifo && job.options.group != null) {
      throw new ErrorReply("ERR LIFO does not go with GROUP, whose jobs run in order");
    }
    if (job.replaces && (use == Use.FLOW || job.id == null)) {
      throw new ErrorReply(
          use == Use.FLOW
              ? "ERR REPLACE does not go with FLOW.ADD or JOB.SPAWN; replace a flow's jobs with JOB.ADD"
              : "ERR REPLACE needs the ID of the job to replace");
    }
    if (job.id != null && !job.replaces && JobAdder.isReservedId(job.id)) {
      throw reservedId();
    }
    return job;
  }

  static ErrorReply reservedId() {
    return new ErrorReply("ERR an ID of @ and digits is kept for generated ids");
  }

  private static boolean readIdOrTime(Args args, NewJob job) {
    if (args.skip("ID")) {
      job.id = args.nonEmpty("ID");
    } else if (args.skip("REPLACE")) {
      job.replaces = true;
    } else if (args.skip("DELAY")) {
      setDue(job, args.call.nowMillis() + args.millis("DELAY", 0));
    } else if (args.skip("AT")) {
      setDue(job, args.millis("AT", 0));
    } else {
      return false;
    }
    return true;
  }

  private static boolean readTuning(Args args, JobOptions options) {
    if (args.skip("NAME")) {
      options.name = args.bytes();
    } else if (args.skip("PRIORITY")) {
      options.priority = args.priority();
    } else if (args.skip("LIFO")) {
      options.lifo = true;
    } else if (args.skip("ATTEMPTS")) {
      options.attempts = args.integer("ATTEMPTS", 1, Integer.MAX_VALUE);
      options.pin(JobOptions.PINS_ATTEMPTS, options.attempts == 1);
    } else if (args.skip("BACKOFF")) {
      options.backoff =
          args.choice(
              "backoff",
              new JobOptions.Backoff[] {JobOptions.Backoff.FIXED, JobOptions.Backoff.EXPONENTIAL});
      options.backoffMillis = args.millis("BACKOFF", 0);
    } else if (args.skip("MAXBACKOFF")) {
      options.maxBackoffMillis = args.millis("MAXBACKOFF", 1);
    } else if (args.skip("JITTER")) {
      options.jitterPercent = args.integer("JITTER", 0, 100);
      options.pin(JobOptions.PINS_JITTER, options.jitterPercent == 0);
    } else if (args.skip("TIMEOUT")) {
      options.timeoutMillis = args.skip("NONE") ? Job.UNSET : args.millis("TIMEOUT", 1);
      options.pin(JobOptions.PINS_TIMEOUT, options.timeoutMillis == Job.UNSET);
    } else if (args.skip("GROUP")) {
      options.group = args.bytes();
    } else if (args.skip("HEADER")) {
      if (!options.putHeader(args.nonEmpty("a HEADER's name"), args.bytes())) {
        throw new ErrorReply(
            "ERR a job has at most %s headers, and %s bytes of them"
                .formatted(JobOptions.MAX_HEADERS, JobOptions.MAX_HEADER_BYTES));
      }
    } else {
      return false;
    }
    return true;
  }

  private static boolean readDedup(Args args, NewJob job, Use use) {
    if (args.skip("DEDUP")) {
      setDedup(args, job, NewJob.Dedup.UNTIL_FINISHED);
    } else if (use == Use.ADD && args.skip("THROTTLE")) {
      setDedup(args, job, NewJob.Dedup.THROTTLE);
      job.throttleMillis = args.millis("THROTTLE", 1);
    } else if (use == Use.ADD && args.skip("DEBOUNCE")) {
      setDedup(args, job, NewJob.Dedup.DEBOUNCE);
      setDue(job, args.call.nowMillis() + args.millis("DEBOUNCE", 0));
    } else {
      return false;
    }
    return true;
  }

  private static void setDedup(Args args, NewJob job, NewJob.Dedup dedup) {
    if (job.options.dedupKey != null) {
      throw new ErrorReply("ERR a job has at most one of DEDUP, THROTTLE and DEBOUNCE");
    }
    job.dedup = dedup;
    job.options.throttled = dedup == NewJob.Dedup.THROTTLE;
    job.options.dedupKey = args.bytes();
  }

  private static void setDue(NewJob job, long dueAtMillis) {
    if (job.dueAtMillis != Job.UNSET) {
      throw new ErrorReply("ERR a job has at most one of DELAY, AT and DEBOUNCE");
    }
    job.dueAtMillis = dueAtMillis;
  }
}
