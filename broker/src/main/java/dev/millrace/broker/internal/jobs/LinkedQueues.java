package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.keyspace.Database;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** The other queues that flows tie a queue to. Asking changes nothing. */
public final class LinkedQueues {
  private LinkedQueues() {}

  /** The queues with a parent of any job in this one, those with a parent of theirs, and so on. */
  public static List<byte[]> queuesAbove(Database db, byte[] key) {
    if (!(db.lookupRaw(key) instanceof JobQueue)) {
      return List.of();
    }
    List<byte[]> queues = new ArrayList<>(List.of(key));
    Set<String> seen = new HashSet<>(List.of(Bytes.text(key)));
    for (int next = 0; next < queues.size(); next++) {
      if (db.lookupRaw(queues.get(next)) instanceof JobQueue queue) {
        queue.store.parentQueues.forEach(
            parents -> {
              if (seen.add(Bytes.text(parents.key()))) {
                queues.add(parents.key());
              }
            });
      }
    }
    return queues.subList(1, queues.size());
  }

  /** The other queues that hold an ancestor of this job. */
  public static List<byte[]> queuesAbove(Database db, byte[] key, byte[] id) {
    List<byte[]> queues = new ArrayList<>();
    climb(
        db,
        key,
        id,
        (home, job) -> {
          FlowLink link = job.options.flow;
          if (link != null && link.parentQueue() != null) {
            queues.add(link.parentQueue());
          }
        });
    return queues;
  }

  /** Visits a job and then its ancestors, each with the key of its queue. */
  static void climb(Database db, byte[] key, byte[] id, BiConsumer<byte[], Job> visitor) {
    // Reused ids and renamed queues can make the links run in a circle.
    Set<List<String>> seen = new HashSet<>();
    byte[] home = key;
    byte[] jobId = id;
    while (jobId != null && seen.add(List.of(Bytes.text(home), Bytes.text(jobId)))) {
      Job job = db.lookupRaw(home) instanceof JobQueue queue ? queue.find(jobId) : null;
      if (job == null) {
        return;
      }
      visitor.accept(home, job);
      FlowLink link = job.options.flow;
      jobId = link == null ? null : link.parentId();
      if (link != null && link.parentQueue() != null) {
        home = link.parentQueue();
      }
    }
  }

  /** The other queues that hold these children of a job. */
  public static List<byte[]> queuesBelow(Job parent, int[] indexes) {
    List<byte[]> queues = new ArrayList<>();
    for (int index : indexes) {
      byte[] queue = parent.child(index).queue();
      if (queue != null) {
        queues.add(queue);
      }
    }
    return queues;
  }

  /** The other queues that hold a child for which a job of this one waits. */
  public static Set<String> queuesAwaitedBy(JobQueue queue) {
    Set<String> queues = new HashSet<>();
    for (int rank = 0; rank < queue.count(JobState.WAITING_CHILDREN); rank++) {
      Job parent = queue.at(JobState.WAITING_CHILDREN, rank);
      for (int index = 0; index < parent.childCount(); index++) {
        Child child = parent.child(index);
        byte[] key = child.queue();
        if (key != null && child.isAwaited()) {
          queues.add(Bytes.text(key));
        }
      }
    }
    return queues;
  }
}
