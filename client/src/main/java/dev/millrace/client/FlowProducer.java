package dev.millrace.client;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.millrace.client.internal.worker.HandlerLoop;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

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
    return send(root, false).stream().map(Response::text).toList();
  }

  /** As {@link #add}, and says whether the tree was added. All its jobs have the same status. */
  public List<AddResult> tryAdd(JobFlow root) {
    return send(root, true).stream().map(AddResult::of).toList();
  }

  private List<Response> send(JobFlow root, boolean withStatus) {
    List<JobFlow> nodes = new ArrayList<>(List.of(root));
    List<Integer> parentPositions = new ArrayList<>(List.of(0));
    for (int position = 1; position <= nodes.size(); position++) {
      List<JobFlow> children = nodes.get(position - 1).children;
      nodes.addAll(children);
      parentPositions.addAll(Collections.nCopies(children.size(), position));
    }
    nodes.forEach(node -> node.queue.deferredAdds.awaitSent());
    Map<String, Integer> partitions = new HashMap<>();
    nodes.stream()
        .collect(groupingBy(node -> node.queue.name()))
        .forEach((name, members) -> partitions.put(name, partitionOf(members)));
    ToIntFunction<JobFlow> partitionOf = node -> requireNonNull(partitions.get(node.queue.name()));
    List<String> keys =
        nodes.stream().map(node -> node.queue.keys().get(partitionOf.applyAsInt(node))).toList();
    List<String> declared = keys.stream().distinct().toList();
    Request request = new Request("FLOW.ADD").add(declared.size());
    declared.forEach(request::addKey);
    for (int i = 0; i < nodes.size(); i++) {
      JobFlow node = nodes.get(i);
      request.add("JOB").add(keys.get(i)).add(parentPositions.get(i)).add(node.payload);
      node.options.writeTo(request);
      // Always with an id, so that the reply names every job even when the root is known.
      if (!node.options.hasId()) {
        request.add("ID").add(node.queue.partitions.newId(partitionOf.applyAsInt(node)));
      }
      if (i > 0) {
        request.add("ONFAIL").add(node.onFailure.name());
      }
    }
    if (declared.stream().anyMatch(HandlerLoop::isHandlerOf)) {
      request.add("OVERLIMIT");
    }
    if (withStatus) {
      request.add("WITHSTATUS");
    }
    // The root's queue keeps the record of the producer.
    String key = keys.get(0);
    Supplier<String> newName = () -> root.queue.partitions.newId(partitionOf.applyAsInt(root));
    return MillraceException.await(
            client.transport.resends()
                ? client.producers.send(key, request, 1, newName)
                : client.sendJobs(request))
        .items();
  }

  /** The partition for a flow's jobs in one queue. Their groups choose it, or else the first id. */
  private static int partitionOf(List<JobFlow> members) {
    JobQueue<?> queue = members.get(0).queue;
    List<String> groups =
        members.stream().map(node -> node.options.groupKey()).filter(Objects::nonNull).toList();
    if (groups.stream().map(queue.partitions::of).distinct().count() > 1) {
      throw new IllegalArgumentException(
          "a flow stays in one partition of "
              + queue.name()
              + ", but its groups belong to several");
    }
    Stream<String> ids =
        members.stream().map(node -> node.options.placement()).filter(Objects::nonNull);
    return queue.partitions.choose(Stream.concat(groups.stream(), ids).findFirst().orElse(null));
  }
}
