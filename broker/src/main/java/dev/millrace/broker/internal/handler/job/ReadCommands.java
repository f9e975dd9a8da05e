package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.BLOCKING;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;

import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Interest;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.jobs.Attempt;
import dev.millrace.broker.internal.jobs.Child;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.JobSearch;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.LinkedQueues;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reading jobs. */
final class ReadCommands {
  private static final int ALL_CHILDREN = Integer.MAX_VALUE;
  private static final Blocking FOR_OUTCOME =
      new Blocking(JobQueue.TYPE, Blocking.Mode.OBSERVING_LOSS, ReplySink::nullArray);

  private final Jobs jobs;

  ReadCommands(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    family
        .add("JOB.GET", 3, this::get)
        .syntax("queue:key id")
        .summary("Describes a job.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    family
        .add("JOB.LOGS", 3, this::logs)
        .syntax("queue:key id")
        .summary("Gives a job's log lines, oldest first.")
        .flags(READONLY)
        .key(KeyUse.READ);
    family
        .add("JOB.HISTORY", 3, this::history)
        .syntax("queue:key id")
        .summary("Gives a job's attempts, oldest first, each with its error.")
        .flags(READONLY)
        .key(KeyUse.READ);
    family
        .add("JOB.LIST", -3, this::list)
        .syntax("queue:key state " + Page.SYNTAX + " [NAME name] [CONTAINS text] [REV]")
        .summary("Lists the jobs of one state, a page at a time.")
        .flags(READONLY)
        .key(KeyUse.READ);
    family
        .add("JOB.AWAIT", -3, this::await)
        .syntax("queue:key id [BLOCK block-ms:int]")
        .summary("Gives a job's result or reason of failure, or waits for it.")
        .flags(READONLY, BLOCKING)
        .key(KeyUse.READ);
    family
        .add("JOB.CHILDREN", -3, this::children)
        .syntax("queue:key id " + Page.SYNTAX + " [ONLY states]")
        .summary("Lists a job's children with their results.")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  private JobQueue read(Call call) {
    return jobs.read(call.db(), call.arg(1));
  }

  private void get(Call call) {
    JobQueue queue = read(call);
    Job job = queue.find(call.arg(2));
    if (job == null) {
      call.reply().nullBulk();
    } else {
      JobReplies.writeJob(call.reply(), call.arg(1), queue, job);
    }
  }

  private void logs(Call call) {
    Job job = read(call).find(call.arg(2));
    List<byte[]> lines = job == null ? List.of() : job.logLines();
    call.reply().bulks(lines);
  }

  private void history(Call call) {
    Job job = read(call).find(call.arg(2));
    List<Attempt> attempts = job == null ? List.of() : job.history();
    call.reply().array(attempts.size());
    attempts.forEach(attempt -> JobReplies.writeAttempt(call.reply(), attempt));
  }

  private void list(Call call) {
    Args args = new Args(call, 2);
    JobState state = args.state();
    Page page = new Page(Page.DEFAULT_COUNT);
    byte[] name = null;
    JobSearch search = null;
    boolean reversed = false;
    while (args.hasMore()) {
      if (args.skip("NAME")) {
        name = args.bytes();
      } else if (args.skip("CONTAINS")) {
        search = searchFor(args.nonEmpty("CONTAINS"));
      } else if (args.skip("REV")) {
        reversed = true;
      } else {
        page.readOption(args);
      }
    }
    JobQueue queue = read(call);
    int size = queue.count(state);
    // It keeps ranks and not jobs, since a page of jobs from disk might not fit the heap.
    List<Integer> found = new ArrayList<>();
    int offset = page.from;
    for (;
        offset < size
            && found.size() < page.count
            && offset - page.from < Page.MAX_COUNT
            && (search == null || !search.isSpent());
        offset++) {
      int rank = reversed ? size - 1 - offset : offset;
      if ((name == null && search == null) || matches(queue.at(state, rank), name, search)) {
        found.add(rank);
      }
    }
    Page.begin(call.reply(), offset, size, found.size());
    for (int rank : found) {
      JobReplies.writeJob(call.reply(), call.arg(1), queue, queue.at(state, rank));
    }
  }

  private static boolean matches(Job job, byte @Nullable [] name, @Nullable JobSearch search) {
    return (name == null || job.hasName(name)) && (search == null || search.matches(job));
  }

  private static JobSearch searchFor(byte[] text) {
    if (text.length > JobSearch.MAX_TEXT_BYTES) {
      throw new ErrorReply("ERR CONTAINS takes at most " + JobSearch.MAX_TEXT_BYTES + " bytes");
    }
    return new JobSearch(text);
  }

  private void await(Call call) {
    Args args = new Args(call, 3);
    boolean blocks = args.skip("BLOCK");
    long blockMillis = blocks ? args.millis("BLOCK", 0) : Call.FOREVER;
    args.expectEnd();
    if (JobReplies.writeOutcome(call.reply(), read(call), call.arg(2))) {
      return;
    }
    if (blocks) {
      call.block(
          FOR_OUTCOME.onlyFor(key -> Interest.in(call.arg(2))), call.args(1, 2), blockMillis);
    } else {
      call.reply().nullArray();
    }
  }

  private void children(Call call) {
    Args args = new Args(call, 3);
    Page page = new Page(ALL_CHILDREN);
    Set<Child.Status> statuses = EnumSet.allOf(Child.Status.class);
    while (args.hasMore()) {
      if (args.skip("ONLY")) {
        statuses = args.choices("state of a child", Child.Status.class);
      } else {
        page.readOption(args);
      }
    }
    Job parent = read(call).find(call.arg(2));
    if (parent == null) {
      Page.begin(call.reply(), 0, 0, 0);
    } else {
      writeChildren(call, parent, page, statuses);
    }
  }

  /**
   * Ends a page of children with the one that reaches the size of a take. A caller that gave no
   * count expects all the children, so it gets those or an error.
   */
  private static void writeChildren(Call call, Job parent, Page page, Set<Child.Status> statuses) {
    boolean wantsAll = page.count == ALL_CHILDREN;
    long maxBytes = wantsAll ? call.memory().heap().replyBytes() : TakeCommand.maxBytes(call);
    long end =
        Math.min(parent.childCount(), wantsAll ? ALL_CHILDREN : (long) page.from + Page.MAX_COUNT);
    IntStream.Builder chosen = IntStream.builder();
    int count = 0;
    long bytes = 0;
    int next = page.from;
    for (; next < end && count < page.count && bytes < maxBytes; next++) {
      Child child = parent.child(next);
      if (statuses.contains(child.status())) {
        chosen.add(next);
        count++;
        bytes += child.valueLength();
      }
    }
    int[] indexes = chosen.build().toArray();
    if (call.isRestricted()) {
      call.requireAccess(
          LinkedQueues.queuesBelow(parent, indexes).stream()
              .map(queue -> Reach.key(queue, KeyUse.READ))
              .toList());
    }
    if (wantsAll && bytes >= maxBytes) {
      throw new ErrorReply(
          "ERR the children's results are too large for one reply; read them in pages, with FROM and COUNT");
    }
    Page.begin(call.reply(), next, parent.childCount(), count);
    for (int index : indexes) {
      JobReplies.writeChild(call.reply(), call.arg(1), parent, index);
    }
  }
}
