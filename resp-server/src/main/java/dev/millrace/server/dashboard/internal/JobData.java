package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Lists and searches jobs, and describes one with its flow. */
final class JobData {
  private static final int JOBS_PER_PAGE = 50;
  private static final int MAX_ANCESTORS = 20;
  private static final int CHILDREN_SHOWN = 50;
  private static final int MAX_FLOW_JOBS = 200;

  private JobData() {}

  /** A page of one state, or as much of it as a search finds in its time. */
  static Object list(UserConnection caller, Request request) {
    List<Reply> jobs = new ArrayList<>();
    long offset = request.offset("from");
    do {
      List<Object> arguments = new ArrayList<>();
      Collections.addAll(arguments, request.bytes("queue"), request.bytes("state"));
      Collections.addAll(arguments, "FROM", offset, "COUNT", JOBS_PER_PAGE - jobs.size());
      if (request.has("text")) {
        Collections.addAll(arguments, "CONTAINS", request.bytes("text"));
      }
      if (request.has("reversed")) {
        arguments.add("REV");
      }
      List<Reply> step = caller.call("JOB.LIST", arguments.toArray()).asList();
      offset = step.get(0).asLong();
      jobs.addAll(step.get(1).asList());
    } while (offset != 0 && jobs.size() < JOBS_PER_PAGE && caller.hasTimeLeft());
    return Map.of("jobs", jobs, "next", offset);
  }

  static Object one(UserConnection caller, Request request) {
    Pending logs = caller.send("JOB.LOGS", request.bytes("queue"), request.bytes("id"));
    caller.showDetail();
    Reply job = caller.call("JOB.GET", request.bytes("queue"), request.bytes("id"));
    return Map.of("job", job, "logs", logs.orNil());
  }

  /** The tree that a job is part of, from its root down, level by level until it is too large. */
  static Object flow(UserConnection caller, Request request) {
    Node root =
        new Node(new Reply.Bulk(request.bytes("queue")), new Reply.Bulk(request.bytes("id")));
    for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
      Map<String, Reply> job = fieldsOf(root.send(caller, "JOB.GET"));
      Reply queue = job.get("parent-queue");
      Reply id = job.get("parent-id");
      if (queue == null || id == null) {
        break;
      }
      root = new Node(queue, id);
    }
    int room = MAX_FLOW_JOBS;
    List<Node> level = List.of(root);
    for (int depth = 0; depth <= MAX_ANCESTORS && !level.isEmpty(); depth++) {
      List<Pending> jobs = level.stream().map(node -> node.send(caller, "JOB.GET")).toList();
      Map<Node, Pending> parents = new LinkedHashMap<>();
      for (int i = 0; i < level.size(); i++) {
        long count =
            Math.min(level.get(i).learn(fieldsOf(jobs.get(i))), Math.min(room, CHILDREN_SHOWN));
        if (count > 0 && depth < MAX_ANCESTORS) {
          room -= (int) count;
          parents.put(level.get(i), level.get(i).send(caller, "JOB.CHILDREN", "COUNT", count));
        }
      }
      parents.forEach((parent, children) -> parent.adopt(children.orNil()));
      level = parents.keySet().stream().flatMap(parent -> parent.children.stream()).toList();
    }
    return root.toMap();
  }

  private static Map<String, Reply> fieldsOf(Pending job) {
    return job.orNil().isNil() ? Map.of() : job.get().asMap();
  }

  private static final class Node {
    final List<Node> children = new ArrayList<>();
    private final Map<String, Object> fields = new HashMap<>();
    private final Reply queue;
    private final Reply id;

    Node(Reply queue, Reply id) {
      this.queue = queue;
      this.id = id;
    }

    Pending send(UserConnection caller, String command, Object... options) {
      return caller.send(
          command,
          Stream.concat(Stream.of(queue.asBytes(), id.asBytes()), Stream.of(options)).toArray());
    }

    /** Returns how many children the job has. */
    long learn(Map<String, Reply> job) {
      for (String field : List.of("name", "state", "children")) {
        if (job.containsKey(field)) {
          fields.put(field, job.get(field));
        }
      }
      return job.getOrDefault("children", new Reply.Whole(0)).asLong();
    }

    void adopt(Reply listing) {
      for (Reply row : listing.isNil() ? List.<Reply>of() : listing.asList().get(1).asList()) {
        Node child = new Node(row.asList().get(0), row.asList().get(1));
        // The parent remembers how a child ended, even once the child has been trimmed.
        child.fields.put("state", row.asList().get(2));
        children.add(child);
      }
    }

    Map<String, Object> toMap() {
      fields.putAll(
          Map.of("queue", queue, "id", id, "shown", children.stream().map(Node::toMap).toList()));
      return fields;
    }
  }
}
