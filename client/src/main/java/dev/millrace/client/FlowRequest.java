package dev.millrace.client;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.millrace.client.transport.Request;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Trees of jobs as {@code FLOW.ADD} and {@code JOB.SPAWN} take them: level by level. */
final class FlowRequest {
  private final List<JobFlow> nodes;
  private final UnaryOperator<JobOptions> amend;
  private final List<Integer> parentPositions;
  private final List<String> ids = new ArrayList<>();

  /** By the queue's name. */
  private final Map<String, Integer> partitions = new HashMap<>();

  /**
   * @param tops the jobs whose parent is given as 0
   * @param homeKey the partition of the running job that is their parent, if there is one
   * @param amend gives each job the headers of the client's interceptors
   */
  FlowRequest(List<JobFlow> tops, @Nullable String homeKey, UnaryOperator<JobOptions> amend) {
    this.amend = amend;
    nodes = new ArrayList<>(tops);
    parentPositions = new ArrayList<>(Collections.nCopies(tops.size(), 0));
    for (int position = 1; position <= nodes.size(); position++) {
      List<JobFlow> children = nodes.get(position - 1).children;
      nodes.addAll(children);
      parentPositions.addAll(Collections.nCopies(children.size(), position));
    }
    nodes.forEach(node -> node.queue.deferredAdds.awaitSent());
    nodes.stream()
        .filter(node -> node.options.placement() != null)
        .forEach(node -> node.queue.partitions.awaitOutbox());
    nodes.stream()
        .collect(groupingBy(node -> node.queue.name()))
        .forEach((name, members) -> partitions.put(name, choosePartition(members, homeKey)));
  }

  /** The keys of all its jobs, each once. */
  List<String> keys() {
    return nodes.stream().map(this::keyOf).distinct().toList();
  }

  String keyOf(JobFlow node) {
    return node.queue.keys().get(partitionOf(node));
  }

  String newId(JobFlow node) {
    return node.queue.partitions.newId(partitionOf(node));
  }

  Request writeTo(Request request) {
    ids.clear();
    List<String> keys = keys();
    keys.forEach(request.add(keys.size())::addKey);
    for (int i = 0; i < nodes.size(); i++) {
      JobFlow node = nodes.get(i);
      request.add("JOB").add(keyOf(node)).add(parentPositions.get(i)).add(node.payload);
      amend.apply(node.options).writeTo(request);
      // Always with an id, so that the reply names every job even when the root is known.
      String id = node.options.givenId();
      if (id == null) {
        id = newId(node);
        request.add("ID").add(id);
      }
      ids.add(id);
      request.add("ONFAIL").add(node.onFailure.name());
    }
    return request;
  }

  /** The ids that {@link #writeTo} gave its jobs. */
  List<String> ids() {
    return List.copyOf(ids);
  }

  private int partitionOf(JobFlow node) {
    return requireNonNull(partitions.get(node.queue.name()));
  }

  /**
   * The partition for a flow's jobs in one queue. It is that of the running job if that is in the
   * same queue. Otherwise their groups choose it, or else the first id.
   */
  private static int choosePartition(List<JobFlow> members, @Nullable String homeKey) {
    JobQueue<?> queue = members.get(0).queue;
    int home = homeKey == null ? -1 : queue.keys().indexOf(homeKey);
    List<String> groups =
        members.stream().map(node -> node.options.groupKey()).filter(Objects::nonNull).toList();
    Stream<Integer> demanded =
        Stream.concat(
            groups.stream().map(queue.partitions::of), Stream.of(home).filter(at -> at >= 0));
    if (demanded.distinct().count() > 1) {
      throw new IllegalArgumentException(
          "a flow stays in one partition of "
              + queue.name()
              + ", but its groups belong to several");
    }
    Stream<String> ids =
        members.stream().map(node -> node.options.placement()).filter(Objects::nonNull);
    return home >= 0
        ? home
        : queue.partitions.choose(Stream.concat(groups.stream(), ids).findFirst().orElse(null));
  }
}
