package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Trees of jobs. A child reports each change to its parent in the same step. When a whole queue is
 * deleted or renamed, its jobs make no reports. The parents' queues then <em>audit</em> their
 * children, which means that they look each one up.
 */
public final class Flows {
  /**
   * One job of a new flow.
   *
   * @param parent the index of an earlier member, or {@link #NO_PARENT}
   */
  @SuppressWarnings("ArrayRecordComponent") // Members are never compared.
  public record Member(byte[] queue, int parent, NewJob job, FailPolicy onFail) {}

  public static final int NO_PARENT = -1;

  private record Report(OpenQueue from, Job child, FlowLink link, Child.Status status) {}

  private final Jobs jobs;

  /** Reports wait here instead of recursing, so that a deep tree cannot overflow the stack. */
  private final ArrayDeque<Report> reports = new ArrayDeque<>();

  private boolean reporting;

  Flows(Jobs jobs) {
    this.jobs = jobs;
  }

  /**
   * Adds all members, or none if the root's id is known.
   *
   * @param overLimit whether they may take their queues past {@link QueueSetting#MAX_WAITING}
   */
  public List<AddResult> add(Database db, List<Member> members, boolean overLimit) {
    Member root = members.get(0);
    if (root.job.id != null && isKnown(db, root.queue, root.job.id)) {
      return answer(members, AddStatus.EXISTS);
    }
    requireNew(db, members);
    if (!overLimit) {
      requireRoom(db, members);
    }
    long flowId = jobs.random.nextLong();
    root.job.options.flow = new FlowLink(flowId, null, null, 0, root.onFail);
    AddResult added = JobAdder.add(jobs.openOrCreate(db, root.queue), root.job);
    return addBelow(db, members, flowId, added, 0);
  }

  /**
   * Adds the members after the first, which is stored already, and returns the results of all.
   *
   * @param rootChildren how many children the first has so far
   */
  List<AddResult> addBelow(
      Database db, List<Member> members, long flowId, AddResult root, int rootChildren) {
    List<AddResult> results = new ArrayList<>(List.of(root));
    int[] childCounts = new int[members.size()];
    childCounts[0] = rootChildren;
    for (Member member : members.subList(1, members.size())) {
      OpenQueue open = jobs.openOrCreate(db, member.queue);
      OpenQueue home = jobs.openOrCreate(db, members.get(member.parent).queue);
      boolean together = Arrays.equals(open.key, home.key);
      byte[] parentId = requireNonNull(results.get(member.parent).id());
      int index = childCounts[member.parent]++;
      member.job.options.flow =
          new FlowLink(flowId, parentId, together ? null : home.key, index, member.onFail);
      AddResult result = JobAdder.add(open, member.job);
      results.add(result);
      byte[] id = requireNonNull(result.id());
      Child child = Child.pending(together ? null : open.key, id, member.onFail);
      Job parent = home.queue.putChild(parentId, index, child);
      if (parent.state != JobState.WAITING_CHILDREN) {
        parent = home.queue.beginUpdate(parent);
        parent.state = JobState.WAITING_CHILDREN;
        home.queue.commitUpdate(parent);
      }
    }
    return results;
  }

  /** The same status for each member, with the id that it gave. */
  static List<AddResult> answer(List<Member> members, AddStatus status) {
    return members.stream().map(member -> new AddResult(member.job.id, status)).toList();
  }

  private static boolean isKnown(Database db, byte[] key, byte[] id) {
    JobQueue queue = db.lookup(key, JobQueue.TYPE);
    return queue != null && JobAdder.isKnown(Jobs.requirePlain(queue), id);
  }

  /** Throws if a member has an id that is in use, or names a key that takes no jobs. */
  static void requireNew(Database db, List<Member> members) {
    Set<List<String>> given = new HashSet<>();
    for (Member member : members) {
      JobQueue queue = db.lookup(member.queue, JobQueue.TYPE);
      if (queue != null) {
        Jobs.requirePlain(queue);
      }
      byte[] id = member.job.id;
      if (id == null) {
        continue;
      }
      boolean known = queue != null && JobAdder.isKnown(queue, id);

      if (known || !given.add(List.of(Bytes.text(member.queue), Bytes.text(id)))) {
        throw new ErrorReply("ERR the job id '" + Bytes.excerpt(id) + "' is already in use");
      }
    }
  }

  static void requireRoom(Database db, List<Member> members) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    members.forEach(member -> counts.merge(Bytes.text(member.queue), 1, Integer::sum));
    counts.forEach(
        (name, count) -> {
          byte[] key = Bytes.of(name);
          if (db.lookup(key) instanceof JobQueue queue) {
            WaitingLimit.require(queue, key, count);
          }
        });
  }

  static Child.Status statusOf(Job job) {
    return switch (job.state) {
      case COMPLETED -> Child.Status.COMPLETED;
      case FAILED -> Child.Status.FAILED;
      case CANCELLED -> Child.Status.CANCELLED;
      default -> Child.Status.PENDING;
    };
  }

  /**
   * Reads the parent that a job would report to. If its block is damaged, a command then fails
   * before it has changed anything.
   */
  public static void readParent(OpenQueue open, Job child) {
    FlowLink link = child.options.flow;
    if (link == null || link.parentId() == null) {
      return;
    }
    Value home = link.parentQueue() == null ? open.queue : open.db.lookupRaw(link.parentQueue());
    if (home instanceof JobQueue queue && queue.store.cold != null) {
      queue.find(link.parentId());
    }
  }

  /** Tells a job's parent, if it has one. No job may be in an update. */
  void report(OpenQueue from, Job child, Child.Status status) {
    FlowLink link = child.options.flow;
    if (link == null || link.parentId() == null) {
      return;
    }
    reports.add(new Report(from, child, link, status));
    if (reporting) {
      return;
    }
    reporting = true;
    try {
      while (!reports.isEmpty()) {
        deliver(reports.remove(), from);
      }
    } finally {
      reporting = false;
      reports.clear();
    }
  }

  /**
   * Starts audits after a queue has come to this key or left it: of the queue that is there now,
   * and of those that hold parents of the moved queue's jobs.
   */
  void displaced(Database db, byte[] key, Value value) {
    beginAudit(db, key);
    ((JobQueue) value).store.parentQueues.forEach(parents -> beginAudit(db, parents.key()));
  }

  void auditNext(OpenQueue open) {
    JobIndex parents = open.queue.store.index(JobState.WAITING_CHILDREN);
    int rank = parents.countBelow(0, open.queue.get(QueueVariable.AUDIT_FROM_PLACE));
    if (rank == parents.size()) {
      open.queue.set(QueueVariable.AUDITING, 0);
      return;
    }
    Job parent = open.queue.at(JobState.WAITING_CHILDREN, rank);
    open.queue.set(QueueVariable.AUDIT_FROM_PLACE, parent.place + 1);
    audit(open, parent);
  }

  /** Looks up each child that the job awaits, and applies any end that was not reported. */
  void audit(OpenQueue home, Job job) {
    Job parent = job;
    for (int index = 0; parent != null && index < parent.childCount(); index++) {
      Child known = parent.child(index);
      if (known.isAwaited()) {
        Job child = findChild(home, parent, known);
        Child.Status status = child == null ? Child.Status.REMOVED : statusOf(child);
        if (status != known.status()) {
          update(home, parent, index, known.with(status, valueOf(child, status)));
          parent = home.queue.find(job.key());
        }
      }
    }
  }

  private static @Nullable Job findChild(OpenQueue home, Job parent, Child known) {
    Value value = known.queue() == null ? home.queue : home.db.lookup(known.queue());
    Job child = value instanceof JobQueue queue ? queue.find(known.id()) : null;
    FlowLink link = child == null ? null : child.options.flow;
    boolean reportsHere =
        link != null
            && isInFlow(parent, link)
            && (known.queue() == null || Arrays.equals(link.parentQueue(), home.key));
    return reportsHere ? child : null;
  }

  private void beginAudit(Database db, byte[] key) {
    OpenQueue open = jobs.openIfQueue(db, key);
    if (open != null && open.queue.count(JobState.WAITING_CHILDREN) > 0) {
      open.queue.set(QueueVariable.AUDITING, 1);
      open.queue.set(QueueVariable.AUDIT_FROM_PLACE, Long.MIN_VALUE);
    }
  }

  /**
   * Applies a report to the parent.
   *
   * @param origin the queue of the job whose change began these reports
   */
  private void deliver(Report report, OpenQueue origin) {
    FlowLink link = report.link;
    OpenQueue from = report.from;
    OpenQueue home =
        link.parentQueue() == null ? from : jobs.openIfQueue(from.db, link.parentQueue());
    Job parent = home == null ? null : home.queue.find(requireNonNull(link.parentId()));
    if (home == null
        || parent == null
        || !isInFlow(parent, link)
        || link.index() >= parent.childCount()) {
      return;
    }
    Child known = parent.child(link.index());
    // A report from a copy of the child's queue, under another key, is ignored.
    boolean genuine = Arrays.equals(Objects.requireNonNullElse(known.queue(), home.key), from.key);
    // The parent keeps the reason of a failed child that it no longer needs.
    boolean matters = report.status != Child.Status.REMOVED || known.isAwaited();
    if (genuine && matters) {
      long spillableBytes = origin.spillableBytesOf(home.queue);
      update(
          home,
          parent,
          link.index(),
          known.with(report.status, valueOf(report.child, report.status)));
      JobSpiller.spillThawed(home.queue.store, spillableBytes);
    }
  }

  private static void update(OpenQueue home, Job found, int index, Child child) {
    boolean hadAllChildren = found.pendingChildren == 0;
    Job parent = home.queue.putChild(found.key(), index, child);
    boolean isInLine = parent.state == JobState.WAITING || parent.state == JobState.DELAYED;
    if (hadAllChildren && child.status() == Child.Status.PENDING && isInLine && !parent.started) {
      // A child runs again, and its parent would otherwise start without its result.
      parent = home.queue.beginUpdate(parent);
      parent.state = JobState.WAITING_CHILDREN;
      home.queue.commitUpdate(parent);
      home.emitState(parent);
      return;
    }
    if (parent.state != JobState.WAITING_CHILDREN) {
      return;
    }
    boolean removed = child.status() == Child.Status.REMOVED;
    boolean lost = removed || child.status().isUnsuccessful();
    if (lost
        && (child.onFail() == FailPolicy.FAIL || (removed && child.onFail() == FailPolicy.WAIT))) {
      String fate =
          child.status() == Child.Status.FAILED ? "failed" : "was " + Labels.of(child.status());
      String reason = "child " + Bytes.text(child.id()) + " " + fate;
      home.finish(home.queue.beginUpdate(parent), JobState.FAILED, Bytes.of(reason));
    } else if (parent.pendingChildren == 0 || (lost && child.onFail() == FailPolicy.CONTINUE)) {
      parent = home.queue.beginUpdate(parent);
      home.enqueue(parent, parent.dueAtMillis);
      home.emitState(parent);
    }
  }

  private static byte @Nullable [] valueOf(@Nullable Job child, Child.Status status) {
    boolean finished = status == Child.Status.COMPLETED || status.isUnsuccessful();
    return child != null && finished ? child.outcome() : null;
  }

  private static boolean isInFlow(Job job, FlowLink link) {
    return job.options.flow != null && job.options.flow.flowId() == link.flowId();
  }
}
