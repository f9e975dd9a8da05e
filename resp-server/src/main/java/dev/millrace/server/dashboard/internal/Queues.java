package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the figures of many queues at once. Those that the user may not read are left out. */
final class Queues {
  private static final String META = ":meta";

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

  /** The counts are those of BullMQ's own {@code getJobCounts}, with all that waits in one. */
  static List<Figures> readBullMq(UserConnection caller, List<Reply> metaKeys) {
    return gather(
        metaKeys,
        metaKey -> {
          String key = Bytes.text(metaKey.asBytes());
          String name = key.substring(0, key.length() - META.length());
          Map<String, List<Pending>> parts = new LinkedHashMap<>();
          BiFunction<String, String, Pending> size =
              (command, part) -> caller.send(command, Bytes.of(name + ":" + part));
          parts.put(
              "waiting",
              List.of(
                  size.apply("LLEN", "wait"),
                  size.apply("LLEN", "paused"),
                  size.apply("ZCARD", "prioritized")));
          parts.put("active", List.of(size.apply("LLEN", "active")));
          for (String state : List.of("delayed", "waiting-children", "completed", "failed")) {
            parts.put(state, List.of(size.apply("ZCARD", state)));
          }
          Pending paused = caller.send("HEXISTS", metaKey.asBytes(), "paused");
          return () ->
              paused.orNil().isNil()
                  ? null
                  : new Figures(
                      new Reply.Bulk(Bytes.of(name)), sums(parts), Map.of("paused", paused.get()));
        });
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
        (state, sizes) ->
            sums.put(
                state,
                new Reply.Whole(
                    sizes.stream()
                        .map(Pending::orNil)
                        .filter(size -> !size.isNil())
                        .mapToLong(Reply::asLong)
                        .sum())));
    return sums;
  }
}
