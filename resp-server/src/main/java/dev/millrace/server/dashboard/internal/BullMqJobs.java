package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Needle;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.server.dashboard.internal.Listing.Part;
import dev.millrace.server.dashboard.internal.Listing.Step;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads BullMQ's jobs from its keys. A queue's name, such as {@code bull:mail}, begins each of
 * them. A job is a hash named by its id, and that id is in one of the queue's {@link Index}es.
 */
final class BullMqJobs implements JobSource {
  private static final int SEARCHED_PER_STEP = 100;
  private static final int LOG_LINES = 1000;

  /** A delayed job's score is its time multiplied by this, plus its place among its equals. */
  private static final int SCORES_PER_MILLI = 4096;

  /** A list or sorted set of ids. */
  enum Index {
    WAIT("wait", JobState.WAITING, true),
    PAUSED("paused", JobState.WAITING, true),
    PRIORITIZED("prioritized", JobState.WAITING, false),
    ACTIVE("active", JobState.ACTIVE, true),
    DELAYED("delayed", JobState.DELAYED, false),
    PARENTS("waiting-children", JobState.WAITING_CHILDREN, false),
    COMPLETED("completed", JobState.COMPLETED, false),
    FAILED("failed", JobState.FAILED, false);

    final String suffix;
    final JobState state;
    final boolean isList;

    Index(String suffix, JobState state, boolean isList) {
      this.suffix = suffix;
      this.state = state;
      this.isList = isList;
    }
  }

  private final UserConnection caller;
  private final BullMqFields fields = new BullMqFields();

  BullMqJobs(UserConnection caller) {
    this.caller = caller;
  }

  static byte[] key(byte[] queue, String suffix) {
    return Bytes.of(Bytes.text(queue) + ":" + suffix);
  }

  @Override
  public Supplier<Map<String, Reply>> find(Address address) {
    Supplier<Map<String, Reply>> hash = hash(address);
    // The waiting jobs may be millions, so a job counts as waiting if it is in no other index.
    Map<Index, Pending> places = new LinkedHashMap<>();
    for (Index index : Index.values()) {
      if (index.state != JobState.WAITING) {
        byte[] key = key(address.queue(), index.suffix);
        places.put(index, caller.send(index.isList ? "LPOS" : "ZSCORE", key, address.id()));
      }
    }
    Pending awaited = caller.send("SCARD", key(address, ":dependencies"));
    List<Pending> children =
        List.of(
            awaited,
            caller.send("ZCARD", key(address, ":unsuccessful")),
            caller.send("HLEN", key(address, ":failed")),
            caller.send("HLEN", key(address, ":processed")));
    return () -> {
      Map<String, Reply> job = hash.get();
      if (job.isEmpty()) {
        return job;
      }
      putState(job, Index.WAIT, new Reply.Nil());
      places.forEach(
          (index, place) -> {
            if (!place.get().isNil()) {
              putState(job, index, place.get());
            }
          });
      long childCount = children.stream().mapToLong(size -> size.get().asLong()).sum();
      if (childCount > 0) {
        job.put("children", new Reply.Whole(childCount));
        job.put("pending-children", awaited.get());
      }
      return job;
    };
  }

  @Override
  public List<Part> jobs(byte[] queue, JobState state, byte[] text) {
    Needle needle = text.length == 0 ? null : new Needle(text);
    return Stream.of(Index.values())
        .filter(index -> index.state == state)
        .map(index -> new Part(index.suffix, (from, n) -> read(queue, index, needle, from, n)))
        .toList();
  }

  @Override
  public List<Part> children(Address parent) {
    return List.of(
        children(parent, "unsuccessful", "ZSCAN", "failed"),
        children(parent, "failed", "HSCAN", "failed"),
        children(parent, "dependencies", "SSCAN", "pending"),
        children(parent, "processed", "HSCAN", "completed"));
  }

  @Override
  public Reply log(Address job) {
    return caller.send("LRANGE", key(job, ":logs"), -LOG_LINES, -1).orNil();
  }

  @Override
  public Object history(Address job) {
    Reply traces = caller.send("HGET", key(job, ""), "stacktrace").orNil();
    return fields.scalarsOf(traces).values().stream()
        .map(trace -> Map.of("outcome", "failed", "trace", trace))
        .toList();
  }

  private Step read(byte[] queue, Index index, @Nullable Needle needle, long from, int wanted) {
    int count = needle == null ? wanted : SEARCHED_PER_STEP;
    List<List<Reply>> entries = entries(queue, index, from, count);
    List<Supplier<Map<String, Reply>>> hashes =
        entries.stream().map(entry -> hash(new Address(queue, entry.get(0).asBytes()))).toList();
    List<Map<String, Reply>> jobs = new ArrayList<>();
    int seen = 0;
    for (; seen < entries.size() && jobs.size() < wanted; seen++) {
      Map<String, Reply> job = hashes.get(seen).get();
      if (!job.isEmpty() && (needle == null || contains(job, needle))) {
        putState(job, index, entries.get(seen).get(1));
        jobs.add(job);
      }
    }
    return new Step(jobs, seen == entries.size() && seen < count ? 0 : from + seen);
  }

  /** Ids, each with its score or with nil. */
  private List<List<Reply>> entries(byte[] queue, Index index, long from, int count) {
    byte[] key = key(queue, index.suffix);
    if (!index.isList) {
      String command = index.state.isFinished() ? "ZREVRANGE" : "ZRANGE";
      return caller.call(command, key, from, from + count - 1, "WITHSCORES").asList().stream()
          .map(Reply::asList)
          .toList();
    }
    // Jobs join a list at its left, and leave at its right.
    List<Reply> ids =
        new ArrayList<>(caller.call("LRANGE", key, -from - count, -from - 1).asList());
    Collections.reverse(ids);
    return ids.stream().map(id -> List.<Reply>of(id, new Reply.Nil())).toList();
  }

  private Supplier<Map<String, Reply>> hash(Address address) {
    Pending values =
        caller.send(
            "HMGET",
            Stream.concat(Stream.of((Object) key(address, "")), BullMqFields.NAMES.stream())
                .toArray());
    return () -> {
      try {
        Map<String, Reply> job = fields.translate(values.get().asList());
        if (!job.isEmpty()) {
          job.put("id", new Reply.Bulk(address.id()));
        }
        return job;
      } catch (BrokerException e) {
        // A search for "failed" also tries that as an id, which names an index and no job.
        if (e.code().equals("WRONGTYPE")) {
          return new HashMap<>();
        }
        throw e;
      }
    };
  }

  /** A parent keeps its children's keys in one collection for each of their fates. */
  private Part children(Address parent, String collection, String scan, String state) {
    int width = scan.equals("SSCAN") ? 1 : 2;
    return new Part(
        collection,
        (cursor, wanted) -> {
          byte[] key = key(parent, ":" + collection);
          List<Reply> page = caller.call(scan, key, cursor, "COUNT", wanted).asList();
          List<Reply> found = page.get(1).asList();
          List<Map<String, Reply>> children = new ArrayList<>();
          for (int i = 0; i < found.size(); i += width) {
            children.add(childOf(Bytes.text(found.get(i).asBytes()), state));
          }
          return new Step(children, Long.parseLong(page.get(0).asString()));
        });
  }

  private static Map<String, Reply> childOf(String key, String state) {
    int colon = key.lastIndexOf(':');
    return new HashMap<>(
        Map.of(
            "queue", bulk(key.substring(0, Math.max(0, colon))),
            "id", bulk(key.substring(colon + 1)),
            "state", bulk(state)));
  }

  private static void putState(Map<String, Reply> job, Index index, Reply score) {
    job.put("state", bulk(index.state.label()));
    if (index == Index.DELAYED) {
      job.put("due-at", new Reply.Whole((long) (score.asDouble() / SCORES_PER_MILLI)));
    }
  }

  private static boolean contains(Map<String, Reply> job, Needle needle) {
    return Stream.of("id", "name", "payload", "error", "result")
        .map(field -> job.getOrDefault(field, bulk("")).asBytes())
        .anyMatch(text -> needle.isIn(text, 0, text.length));
  }

  private static byte[] key(Address job, String suffix) {
    return key(job.queue(), Bytes.text(job.id()) + suffix);
  }

  private static Reply bulk(String text) {
    return new Reply.Bulk(Bytes.of(text));
  }
}
