package dev.millrace.client;

import dev.millrace.client.internal.outbox.Outbox;
import dev.millrace.client.transport.Request;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Gives an {@link Outbox} the adds and changes that are made in a transaction. The broker is not
 * asked, so ids are made here.
 */
final class OutboxWrites {
  private OutboxWrites() {}

  /** Returns the job's id. */
  static String add(Outbox outbox, Partitions partitions, byte[] payload, JobOptions options) {
    int partition = partitions.choose(options);
    String key = partitions.keys.get().get(partition);
    Request request = new Request("JOB.ADD").add(key).add(payload);
    options.writeTo(request);
    String id = options.givenId();
    if (id == null) {
      id = partitions.newId(partition);
      request.add("ID").add(id);
    }
    outbox.store(key, options.groupKey(), request);
    return id;
  }

  /** Returns the ids of the flow's jobs. */
  static List<String> add(Outbox outbox, JobFlow root, UnaryOperator<JobOptions> amend) {
    FlowRequest flow = new FlowRequest(List.of(root), null, amend);
    outbox.store(flow.keyOf(root), root.options.groupKey(), flow.writeTo(new Request("FLOW.ADD")));
    return flow.ids();
  }

  /** The job may still be in the outbox, so every partition that could get it gets the change. */
  static void change(
      Outbox outbox, Partitions partitions, String id, Function<String, Request> requestForKey) {
    partitions.possibleKeys(id).forEach(key -> outbox.store(key, null, requestForKey.apply(key)));
  }

  static void requireNoTransaction(JobClient client) {
    if (client.outbox.inTransaction() != null) {
      throw new IllegalStateException(
          "a job is sent only when its transaction has committed, so tryAdd cannot say whether it"
              + " was added; use add, or call tryAdd outside the transaction");
    }
  }
}
