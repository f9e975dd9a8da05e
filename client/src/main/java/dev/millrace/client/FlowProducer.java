package dev.millrace.client;

import dev.millrace.client.internal.outbox.Outbox;
import dev.millrace.client.internal.worker.HandlerLoop;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.List;
import java.util.function.UnaryOperator;

/** Adds trees of jobs. Any thread may call. */
public final class FlowProducer {
  private final JobClient client;

  FlowProducer(JobClient client) {
    this.client = client;
  }

  /**
   * Adds the whole tree or none of it. Returns the ids: the root's, then its children's, and so on
   * level by level. If the root's id is known already, it adds nothing.
   *
   * <p>The tree's jobs in one sharded queue share a partition. On a cluster, all its keys must
   * share a slot.
   */
  public List<String> add(JobFlow root) {
    Outbox outbox = client.outbox.inTransaction();
    return client.interceptors.aroundAdd(
        root.queue.name(),
        1,
        amend ->
            outbox != null
                ? OutboxWrites.add(outbox, root, amend)
                : send(root, amend, false).stream().map(Response::text).toList());
  }

  /** As {@link #add}, and says whether the tree was added. All its jobs have the same status. */
  public List<AddResult> tryAdd(JobFlow root) {
    OutboxWrites.requireNoTransaction(client);
    return client.interceptors.aroundAdd(
        root.queue.name(),
        1,
        amend -> send(root, amend, true).stream().map(AddResult::of).toList());
  }

  private List<Response> send(JobFlow root, UnaryOperator<JobOptions> amend, boolean withStatus) {
    FlowRequest flow = new FlowRequest(List.of(root), null, amend);
    Request request = flow.writeTo(new Request("FLOW.ADD"));
    if (flow.keys().stream().anyMatch(HandlerLoop::isHandlerOf)) {
      request.add("OVERLIMIT");
    }
    if (withStatus) {
      request.add("WITHSTATUS");
    }
    // The root's queue keeps the record of the producer.
    return MillraceException.await(
            client.transport.resends()
                ? client
                    .producers
                    .issue(flow.keyOf(root), 1, () -> flow.newId(root))
                    .send(request, client::sendJobs)
                : client.sendJobs(request))
        .items();
  }
}
