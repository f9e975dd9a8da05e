package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.jobs.FailPolicy;
import dev.millrace.broker.internal.jobs.Flows;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a tree of jobs, with the list of queues that comes before it. */
final class FlowParser {
  static final String MEMBER_SYNTAX =
      "JOB queue parent:int payload "
          + JobParser.SINGLE_SYNTAX
          + " [ONFAIL (FAIL|WAIT|IGNORE|CONTINUE)]";

  private FlowParser() {}

  /**
   * Reads the rest of the arguments, and checks the user's rights to what they name.
   *
   * @param running stands for the job that is the root, or is null if the first job given is
   * @param other reads one option that is the command's and not a job's, if one comes next
   */
  static List<Flows.Member> parse(
      Args args, Flows.@Nullable Member running, Predicate<Args> other) {
    Set<String> declared = new HashSet<>();
    List<Flows.Member> members = new ArrayList<>();
    if (running != null) {
      declared.add(Bytes.text(running.queue()));
      members.add(running);
    }
    int fewestQueues = running == null ? 1 : 0;
    for (int left = args.integer("numqueues", fewestQueues, args.call.count()); left > 0; left--) {
      declared.add(Bytes.text(args.bytes()));
    }
    while (members.isEmpty() || args.hasMore()) {
      if (!members.isEmpty() && other.test(args)) {
        continue;
      }
      args.expect("JOB");
      byte[] queue = args.bytes();
      if (!declared.contains(Bytes.text(queue))) {
        throw new ErrorReply(
            "ERR the queue '" + Bytes.excerpt(queue) + "' is not among those named first");
      }
      int parent =
          running == null
              ? args.integer("parent", members.isEmpty() ? 0 : 1, members.size()) - 1
              : args.integer("parent", 0, members.size() - 1);
      NewJob job = JobParser.parse(args, JobParser.Use.FLOW, other);
      FailPolicy onFail =
          args.skip("ONFAIL") ? args.choice("policy", FailPolicy.values()) : FailPolicy.FAIL;
      members.add(new Flows.Member(queue, parent, job, onFail));
    }
    if (args.call.isRestricted()) {
      args.call.requireAccess(resultSources(members));
    }
    return members;
  }

  /** A child's result is copied to its parent's queue, which is a read of its own. */
  private static List<Reach> resultSources(List<Flows.Member> members) {
    return members.stream()
        .skip(1)
        .filter(child -> !Arrays.equals(child.queue(), members.get(child.parent()).queue()))
        .map(child -> Reach.key(child.queue(), KeyUse.READ))
        .toList();
  }
}
