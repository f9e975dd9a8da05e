package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.jobs.Flows.Member;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Lets a running job <em>spawn</em>: add children, and end its delivery to wait for them. */
public final class Spawner {
  private Spawner() {}

  /** Stands for the running job at the head of the members. */
  public static Member root(byte[] queue) {
    return new Member(
        queue, Flows.NO_PARENT, new NewJob(Bytes.EMPTY, new JobOptions()), FailPolicy.FAIL);
  }

  /**
   * Adds all the members after the {@link #root}, or throws and changes nothing.
   *
   * @param overLimit whether they may take other queues past {@link QueueSetting#MAX_WAITING}
   */
  public static void spawn(OpenQueue open, Job held, List<Member> members, boolean overLimit) {
    List<Member> added = members.subList(1, members.size());
    Flows.requireNew(open.db, added);
    requireFreeGroups(open, held, added);
    if (!overLimit) {
      // Its own queue is exempt, or a full one could never drain.
      Flows.requireRoom(
          open.db, added.stream().filter(job -> !Arrays.equals(job.queue(), open.key)).toList());
    }

    // Options are shared with snapshots, so the new ones are read afresh.
    JobOptions options = Job.of(held.packed).options;
    FlowLink link =
        options.flow == null
            ? new FlowLink(open.jobs.random.nextLong(), null, null, 0, FailPolicy.FAIL)
            : options.flow;
    options.flow = link;
    options.step++;
    NewJob changed = new NewJob(held.payload(), options);
    Job repacked =
        open.queue.repack(
            Job.pack(open.jobs.scratch, held.key(), held.place, changed, held.createdAtMillis));

    Job job = Leases.end(open, repacked, Ending.SPAWNED);
    int earlierChildren = job.childCount();
    boolean awaitsEarlier = job.pendingChildren > 0;
    if (added.isEmpty() && !awaitsEarlier) {
      open.enqueue(job, Job.UNSET);
    } else {
      job.state = JobState.WAITING_CHILDREN;
      open.queue.commitUpdate(job);
    }
    open.emitState(job);
    open.jobs.flows.addBelow(
        open.db,
        members,
        link.flowId(),
        new AddResult(job.key(), AddStatus.EXISTS),
        earlierChildren);
    if (awaitsEarlier) {
      // Audits pass over a running job, so it may have missed the loss of a child's queue.
      open.jobs.flows.audit(open, open.queue.require(job.key()));
    }
  }

  /**
   * A job that has started keeps its group's turn while it waits, so a descendant in that group
   * would wait for it in turn, for ever.
   */
  private static void requireFreeGroups(OpenQueue open, Job held, List<Member> added) {
    if (added.stream().allMatch(member -> member.job().options.group == null)) {
      return;
    }
    Set<List<String>> taken = new HashSet<>();
    LinkedQueues.climb(
        open.db,
        open.key,
        held.key(),
        (queue, job) -> {
          if (job.started && !job.state.isFinished() && job.options.group != null) {
            taken.add(List.of(Bytes.text(queue), Bytes.text(job.options.group)));
          }
        });
    for (Member member : added) {
      byte[] group = member.job().options.group;
      if (group != null && taken.contains(List.of(Bytes.text(member.queue()), Bytes.text(group)))) {
        throw new ErrorReply(
            "ERR a child cannot join the group '"
                + Bytes.excerpt(group)
                + "', which waits for the child's parent or an ancestor");
      }
    }
  }
}
