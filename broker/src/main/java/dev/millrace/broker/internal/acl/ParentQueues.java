package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.jobs.LinkedQueues;
import dev.millrace.broker.internal.keyspace.Database;
import java.util.ArrayList;
import java.util.List;

/**
 * The queues that a user must be allowed to write because a command changes jobs of a flow.
 *
 * <p>Cancelling, retrying or deleting a job changes its parent, which may be in another queue. So
 * does completing or failing it as its worker, but that needs no right to the parent's queue,
 * because it is what the flow's author asked for.
 */
public final class ParentQueues {
  private ParentQueues() {}

  /** For a command that cancels, retries, replaces or deletes this one job. */
  public static List<Reach> ofJob(Database db, byte[] queue, byte[] id) {
    return updatesOf(LinkedQueues.queuesAbove(db, queue, id));
  }

  /**
   * For any other write, which may change, move or delete all jobs under each key that it writes.
   */
  static List<Reach> ofWrittenKeys(Database db, CommandSpec spec, byte[][] args) {
    List<byte[]> queues = new ArrayList<>();
    for (KeySpec keys : spec.keys()) {
      if (keys.use().writes()) {
        keys.locate(args, position -> queues.addAll(LinkedQueues.queuesAbove(db, args[position])));
      }
    }
    return updatesOf(queues);
  }

  private static List<Reach> updatesOf(List<byte[]> queues) {
    return queues.isEmpty()
        ? List.of()
        : queues.stream().map(queue -> Reach.key(queue, KeyUse.UPDATE)).toList();
  }
}
