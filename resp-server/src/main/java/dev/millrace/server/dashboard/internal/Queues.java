package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the figures of many queues at once. Those that the user may not read are left out. */
final class Queues {
  /** A queue with its jobs by state, and the fields of {@code QUEUE.INFO} if it is native. */
  record Figures(Reply name, Map<String, Reply> counts, Map<String, Reply> info) {
    boolean has(String field) {
      Reply value = info.get(field);
      return value != null && !value.isNil();
    }

    long number(String field) {
      Reply value = counts.getOrDefault(field, info.get(field));
      return value == null || value.isNil() ? 0 : value.asLong();
    }
  }

  private Queues() {}

  /** The queues' names, or none if the user may not list queues. */
  static List<Reply> names(UserConnection caller, Object... options) {
    Reply names = caller.send("QUEUE.LIST", options).orNil();
    return names.isNil() ? List.of() : names.asList();
  }

  static List<Figures> read(UserConnection caller, List<Reply> names) {
    return gather(
        names,
        name -> {
          Pending counts = caller.send("QUEUE.COUNTS", name.asBytes());
          Pending info = caller.send("QUEUE.INFO", name.asBytes());
          return () ->
              counts.orNil().isNil() || info.orNil().isNil()
                  ? null
                  : new Figures(name, counts.get().asMap(), info.get().asMap());
        });
  }

  /**
   * The counts are those of BullMQ's own {@code getJobCounts}, with all that waits in one. A count
   * that the user may not read whole is left out.
   */
  static List<Figures> readBullMq(UserConnection caller, List<Reply> metaKeys) {
    return gather(
        metaKeys,
        metaKey -> {
          byte[] key = metaKey.asBytes();
          byte[] name = Arrays.copyOf(key, key.length - ":meta".length());
          Map<String, List<Pending>> parts = new LinkedHashMap<>();
          for (BullMqJobs.Index index : BullMqJobs.Index.values()) {
            parts
                .computeIfAbsent(index.state.label(), unused -> new ArrayList<>())
                .add(
                    caller.send(
                        index.isList ? "LLEN" : "ZCARD", BullMqJobs.key(name, index.suffix)));
          }
          Pending paused = caller.send("HEXISTS", key, "paused");
          return () ->
              paused.orNil().isNil()
                  ? null
                  : new Figures(new Reply.Bulk(name), sums(parts), Map.of("paused", paused.get()));
        });
  }

  /** The {@linkplain Figures#info info} of the request's queue. It is empty if that is denied. */
  static Map<String, Reply> infoOf(UserConnection caller, Request request) {
    if (request.has("bullmq")) {
      return Map.of("paused", caller.send("HEXISTS", keyOf(request), "paused").orNil());
    }
    Reply info = caller.send("QUEUE.INFO", keyOf(request)).orNil();
    return info.isNil() ? Map.of() : info.asMap();
  }

  /** The key that exists as long as the request's queue does. */
  static byte[] keyOf(Request request) {
    byte[] name = request.bytes("queue");
    return request.has("bullmq") ? BullMqJobs.key(name, "meta") : name;
  }

  /** The job commands read a missing queue as an empty one. It is false if the user cannot tell. */
  static boolean isMissing(UserConnection caller, byte[] key) {
    return caller.send("EXISTS", key).orNil().equals(new Reply.Whole(0));
  }

  /** Sends every queue's commands before it waits for any reply. */
  private static List<Figures> gather(
      List<Reply> names, Function<Reply, Supplier<@Nullable Figures>> send) {
    // An abridged name is skipped, since it is not the queue's real name and could be another
    // queue's.
    List<Supplier<@Nullable Figures>> sent =
        names.stream()
            .filter(name -> name.asBytes().length <= UserConnection.LISTED_BYTES)
            .map(send)
            .toList();
    return sent.stream().map(Supplier::get).filter(Objects::nonNull).toList();
  }

  private static Map<String, Reply> sums(Map<String, List<Pending>> parts) {
    Map<String, Reply> sums = new LinkedHashMap<>();
    parts.forEach(
        (state, pending) -> {
          List<Reply> sizes = pending.stream().map(Pending::orNil).toList();
          if (sizes.stream().noneMatch(Reply::isNil)) {
            sums.put(state, new Reply.Whole(sizes.stream().mapToLong(Reply::asLong).sum()));
          }
        });
    return sums;
  }
}
