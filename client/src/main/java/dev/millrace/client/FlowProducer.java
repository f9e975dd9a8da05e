package dev.millrace.client;

import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Adds trees of jobs. Any thread may call. */
public final class FlowProducer {
  private final JobClient client;

  FlowProducer(JobClient client) {
    this.client = client;
  }

  /**
   * Adds the whole tree or none of it. Returns the ids: the root's, then its children's, and so on
   * level by level. If the root's id is known already, it adds nothing.
   */
  public List<String> add(JobFlow root) {
    List<JobFlow> nodes = new ArrayList<>(List.of(root));
    List<Integer> parentPositions = new ArrayList<>(List.of(0));
    for (int position = 1; position <= nodes.size(); position++) {
      List<JobFlow> children = nodes.get(position - 1).children;
      nodes.addAll(children);
      parentPositions.addAll(Collections.nCopies(children.size(), position));
    }
    List<String> queues = nodes.stream().map(node -> node.queue).distinct().toList();
    Request request = new Request("FLOW.ADD").add(queues.size());
    queues.forEach(request::add);
    for (int i = 0; i < nodes.size(); i++) {
      JobFlow node = nodes.get(i);
      request.add("JOB").add(node.queue).add(parentPositions.get(i)).add(node.payload);
      // Always with an id, so that the reply names every job even when the root is known.
      (node.options.hasId() ? node.options : node.options.id(client.ids.next())).writeTo(request);
      if (i > 0) {
        request.add("ONFAIL").add(node.onFailure.name());
      }
    }
    return client.transport.call(request).items().stream().map(Response::text).toList();
  }
}
