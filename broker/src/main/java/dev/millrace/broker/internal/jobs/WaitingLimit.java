package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Enforces {@link QueueSetting#MAX_WAITING}. A command is refused whole, so it is checked before it
 * changes anything. Near the limit that takes a dry run of {@link JobAdder}'s rules, since only the
 * jobs that would be new count.
 */
public final class WaitingLimit {
  /** The job that has a deduplication key. */
  private record Claimant(String id, boolean outlastsJob) {}

  private final OpenQueue open;

  /** The ids that the dry run has added. */
  private final Set<String> added = new HashSet<>();

  /** The ids that it has dropped for a debounce, which stay known. */
  private final Set<String> dropped = new HashSet<>();

  /** The deduplication keys that it has claimed. */
  private final Map<String, Claimant> claims = new HashMap<>();

  /** The key with which it has last added each id. */
  private final Map<String, String> keysById = new HashMap<>();

  private int growth;

  private WaitingLimit(OpenQueue open) {
    this.open = open;
  }

  /** Whether the queue can take this many new jobs, in which case they need no closer look. */
  public static boolean hasRoom(JobQueue queue, int jobs) {
    long limit = queue.get(QueueSetting.MAX_WAITING);
    return limit == QueueSetting.NONE || queue.unfinishedCount() + jobs <= limit;
  }

  /** Throws {@code FULL} if adding these jobs would take the queue past its limit. */
  public static void require(OpenQueue open, List<NewJob> batch) {
    if (!hasRoom(open.queue, batch.size())) {
      WaitingLimit dryRun = new WaitingLimit(open);
      batch.forEach(dryRun::add);
      require(open.queue, open.key, dryRun.growth);
    }
  }

  /** As {@link #require(OpenQueue, List)}, for jobs that are all new. */
  static void require(JobQueue queue, byte[] key, int jobs) {
    if (jobs <= 0 || hasRoom(queue, jobs)) {
      return;
    }
    long limit = queue.get(QueueSetting.MAX_WAITING);
    String name = "the queue '" + Bytes.excerpt(key) + "'";
    // Clients tell the two apart, since waiting helps only with the second.
    throw new ErrorReply(
        jobs > limit && limit > 0
            ? "FULL " + jobs + " jobs at once never fit " + name + ", whose max-waiting is " + limit
            : "FULL "
                + name
                + " has no room: it has "
                + queue.unfinishedCount()
                + " unfinished jobs, and its max-waiting is "
                + limit);
  }

  private void add(NewJob job) {
    // A generated id is like no other, and neither is a reserved id that no queue makes.
    String id = job.id == null ? "@0" + added.size() : Bytes.text(job.id);
    Job stored = job.id == null || added.contains(id) ? null : open.queue.find(job.id);
    if (job.replaces
        ? stored != null && stored.state == JobState.ACTIVE
        : stored != null || added.contains(id) || JobAdder.hasTombstone(open.queue, job)) {
      return;
    }
    String key = job.options.dedupKey == null ? null : Bytes.text(job.options.dedupKey);
    Claimant rival = key == null ? null : claimant(key);
    boolean yields =
        rival != null && rival.id.equals(id) && (!rival.outlastsJob || isUnstarted(id));
    if (key != null && rival != null && !yields) {
      if (job.dedup != NewJob.Dedup.DEBOUNCE) {
        return;
      }
      if (isUnstarted(rival.id) && isUnfinished(rival.id) && key.equals(keyOf(rival.id))) {
        dropped.add(rival.id);
        growth--;
      }
    }
    growth += isUnfinished(id) ? 0 : 1;
    added.add(id);
    dropped.remove(id);
    keysById.remove(id);
    if (key != null) {
      keysById.put(id, key);
      claims.put(key, new Claimant(id, job.dedup == NewJob.Dedup.THROTTLE));
    }
  }

  private @Nullable Claimant claimant(String key) {
    Claimant claimant = claims.get(key);
    DedupClaim claim = claimant == null ? JobAdder.liveClaim(open, Bytes.of(key)) : null;
    if (claim != null) {
      claimant = new Claimant(Bytes.text(claim.jobId), claim.dueAtMillis != TimerQueue.NEVER);
    }
    // A replacement without the key has freed it.
    return claimant != null && (claimant.outlastsJob || key.equals(keyOf(claimant.id)))
        ? claimant
        : null;
  }

  private @Nullable String keyOf(String id) {
    Job job = stored(id);
    return job == null || job.options.dedupKey == null
        ? keysById.get(id)
        : Bytes.text(job.options.dedupKey);
  }

  private boolean isUnfinished(String id) {
    Job job = stored(id);
    return job == null ? isNew(id) : !job.state.isFinished();
  }

  private boolean isUnstarted(String id) {
    Job job = stored(id);
    return job == null ? isNew(id) : !job.started;
  }

  private boolean isNew(String id) {
    return added.contains(id) && !dropped.contains(id);
  }

  /** The queue's own job with this id, unless the dry run has put an end to it. */
  private @Nullable Job stored(String id) {
    return added.contains(id) || dropped.contains(id) ? null : open.queue.find(Bytes.of(id));
  }
}
