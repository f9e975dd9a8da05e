package dev.millrace.server.dashboard.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.server.dashboard.internal.JobSource.Address;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The tree around one job of a flow. It has the job's ancestors and a page of its children, and as
 * much of the other branches as a budget allows. Children that have not completed come first, so
 * the budget goes to what holds the flow up.
 */
final class FlowData {
  private static final int MAX_ANCESTORS = 20;
  private static final int CHILDREN_PER_PAGE = 50;
  private static final int CHILDREN_OF_OTHERS = 10;
  private static final int MAX_OTHER_BRANCHES = 15;

  /** A read looks at up to 10,000 children. */
  private static final int MAX_READS_PER_JOB = 100;

  private static final int MAX_READS_PER_OTHER = 10;

  private final JobSource source;
  private int branchesLeft = MAX_OTHER_BRANCHES;

  private FlowData(JobSource source) {
    this.source = source;
  }

  static Object tree(UserConnection caller, Request request) {
    caller.showDetail(JobData.REPORT_BYTES);
    FlowData flow = new FlowData(JobSource.of(caller, request));
    Address address = Address.of(request);
    Node top = flow.find(new Reply.Bulk(address.queue()), new Reply.Bulk(address.id()));
    flow.list(top, request.text("children", ""), CHILDREN_PER_PAGE, MAX_READS_PER_JOB);
    flow.expand(top.shown);
    for (int depth = 0; depth < MAX_ANCESTORS && top.fields.containsKey("parent-id"); depth++) {
      top = flow.parentOf(top);
    }
    return top.toMap();
  }

  /** The parent shows this child, wherever that stands among its children. */
  private Node parentOf(Node child) {
    Node parent = find(child.get("parent-queue"), child.get("parent-id"));
    list(parent, "", CHILDREN_OF_OTHERS, MAX_READS_PER_OTHER);
    int place = parent.shown.stream().map(Node::key).toList().indexOf(child.key());
    if (place >= 0) {
      parent.shown.remove(place);
    }
    expand(parent.shown);
    parent.shown.add(place >= 0 ? place : parent.shown.size(), child);
    return parent;
  }

  private void expand(List<Node> nodes) {
    for (Node node : nodes) {
      if (branchesLeft > 0 && node.fields.containsKey("children")) {
        branchesLeft--;
        list(node, "", CHILDREN_OF_OTHERS, MAX_READS_PER_OTHER);
        expand(node.shown);
      }
    }
  }

  private void list(Node parent, String cursor, int wanted, int maxReads) {
    if (!parent.fields.containsKey("children")) {
      return;
    }
    int[] reads = {0};
    Listing page =
        parent.ifPermitted(
            () ->
                Listing.read(
                    source.children(parent.address()), cursor, wanted, () -> ++reads[0] < maxReads),
            new Listing(List.of(), null));
    parent.next = page.next();
    page.jobs().forEach(remembered -> parent.shown.add(new Node(remembered)));
    List<Supplier<Map<String, Reply>>> jobs =
        parent.shown.stream().map(child -> source.find(child.address())).toList();
    for (int i = 0; i < jobs.size(); i++) {
      parent.shown.get(i).learn(jobs.get(i));
    }
  }

  private Node find(Reply queue, Reply id) {
    Node node = new Node(new HashMap<>(Map.of("queue", queue, "id", id)));
    node.learn(source.find(node.address()));
    return node;
  }

  private static final class Node {
    final Map<String, Reply> fields;
    final List<Node> shown = new ArrayList<>();
    @Nullable String next;
    private boolean denied;

    Node(Map<String, Reply> fields) {
      this.fields = fields;
    }

    Reply get(String field) {
      return requireNonNull(fields.get(field));
    }

    List<Reply> key() {
      return List.of(get("queue"), get("id"));
    }

    Address address() {
      return new Address(get("queue").asBytes(), get("id").asBytes());
    }

    void learn(Supplier<Map<String, Reply>> job) {
      fields.putAll(JobData.summaryOf(ifPermitted(job, Map.of())));
      fields.remove("payload");
    }

    /**
     * A flow may reach queues that the user may not read, or whose keys now hold something else.
     */
    <T> T ifPermitted(Supplier<T> read, T otherwise) {
      try {
        return read.get();
      } catch (BrokerException e) {
        if (!List.of("NOPERM", "WRONGTYPE", "SHARDED").contains(e.code())) {
          throw e;
        }
        denied |= e.code().equals("NOPERM");
        return otherwise;
      }
    }

    Map<String, Object> toMap() {
      Map<String, Object> map = new HashMap<>(fields);
      map.put("shown", shown.stream().map(Node::toMap).toList());
      map.put("next", next == null ? new Reply.Nil() : next);
      map.put("denied", denied);
      return map;
    }
  }
}
