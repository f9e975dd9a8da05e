package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.server.dashboard.internal.Listing.Part;
import dev.millrace.server.dashboard.internal.Listing.Step;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads Millrace's own jobs, with the job commands. */
final class NativeJobs implements JobSource {
  private final UserConnection caller;

  NativeJobs(UserConnection caller) {
    this.caller = caller;
  }

  @Override
  public Supplier<Map<String, Reply>> find(Address job) {
    Pending fields = caller.send("JOB.GET", job.queue(), job.id());
    return () -> fields.get().isNil() ? new HashMap<>() : fields.get().asMap();
  }

  @Override
  public List<Part> jobs(byte[] queue, JobState state, byte[] text) {
    Listing.Reader reader =
        (from, wanted) -> {
          List<Object> arguments =
              new ArrayList<>(List.of(queue, state.label(), "FROM", from, "COUNT", wanted));
          if (text.length > 0) {
            Collections.addAll(arguments, "CONTAINS", text);
          }
          if (state.isFinished()) {
            arguments.add("REV");
          }
          return Step.of(caller.call("JOB.LIST", arguments.toArray()), Reply::asMap);
        };
    return List.of(new Part(state.label(), reader));
  }

  @Override
  public List<Part> children(Address parent) {
    return Stream.of("failed,cancelled,removed", "pending", "completed")
        .map(states -> new Part(states, (from, wanted) -> children(parent, states, from, wanted)))
        .toList();
  }

  @Override
  public Reply log(Address job) {
    return caller.send("JOB.LOGS", job.queue(), job.id()).orNil();
  }

  @Override
  public Object history(Address job) {
    return caller.send("JOB.HISTORY", job.queue(), job.id()).orNil();
  }

  private Step children(Address parent, String states, long from, int wanted) {
    Object[] arguments = {
      parent.queue(), parent.id(), "FROM", from, "COUNT", wanted, "ONLY", states
    };
    return Step.of(caller.call("JOB.CHILDREN", arguments), row -> childOf(row.asList()));
  }

  private static Map<String, Reply> childOf(List<Reply> row) {
    Map<String, Reply> child =
        new HashMap<>(Map.of("queue", row.get(0), "id", row.get(1), "state", row.get(2)));
    if (row.get(2).asString().equals("failed") && !row.get(3).isNil()) {
      child.put("error", row.get(3));
    }
    return child;
  }
}
