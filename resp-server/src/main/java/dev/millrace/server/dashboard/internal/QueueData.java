package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.server.dashboard.internal.Queues.Figures;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** What the list of queues, a queue's page and the timeline show. */
final class QueueData {
  private static final int QUEUES_PER_PAGE = 50;
  private static final int UPCOMING_PER_QUEUE = 20;

  private QueueData() {}

  static Object list(UserConnection caller, Request request) {
    return page(caller, request, names -> rows(Queues.read(caller, names)));
  }

  static Object listBullMq(UserConnection caller, Request request) {
    return page(caller, request, names -> rows(Queues.readBullMq(caller, names)), "BULLMQ");
  }

  static Object one(UserConnection caller, Request request) {
    byte[] name = request.bytes("queue");
    Pending counts = caller.send("QUEUE.COUNTS", name);
    Pending info = caller.send("QUEUE.INFO", name);
    return Map.of("name", name, "counts", counts.get(), "info", info.get());
  }

  static Object timeline(UserConnection caller, Request request) {
    return page(caller, request, names -> upcoming(caller, Queues.read(caller, names)));
  }

  /** The queues that begin with {@code prefix}, from the name {@code from} on. */
  private static Object page(
      UserConnection caller,
      Request request,
      Function<List<Reply>, Object> describe,
      String... options) {
    String prefix = request.text("prefix", "");
    List<Object> arguments = new ArrayList<>(List.of(options));
    Collections.addAll(
        arguments, "FROM", Bytes.of(request.text("from", prefix)), "COUNT", QUEUES_PER_PAGE + 1);
    List<Reply> names =
        caller.call("QUEUE.LIST", arguments.toArray()).asList().stream()
            .takeWhile(name -> Bytes.text(name.asBytes()).startsWith(prefix))
            .toList();
    int shown = Math.min(names.size(), QUEUES_PER_PAGE);
    return Map.of(
        "queues",
        describe.apply(names.subList(0, shown)),
        "next",
        shown < names.size() ? names.get(shown) : new Reply.Nil());
  }

  private static Object rows(List<Figures> queues) {
    return queues.stream()
        .map(queue -> Map.of("name", queue.name(), "counts", queue.counts(), "info", queue.info()))
        .toList();
  }

  private static Object upcoming(UserConnection caller, List<Figures> queues) {
    List<Supplier<Object>> lanes = new ArrayList<>();
    for (Figures queue : queues) {
      if (queue.number("delayed") + queue.number("schedules") > 0) {
        byte[] name = queue.name().asBytes();
        Pending schedules = caller.send("SCHEDULE.LIST", name, "COUNT", UPCOMING_PER_QUEUE);
        // Schedules that are set aside have no next tick, so they come last.
        long from = Math.max(0, queue.number("schedules") - UPCOMING_PER_QUEUE);
        Pending idle =
            caller.send("SCHEDULE.LIST", name, "FROM", from, "COUNT", UPCOMING_PER_QUEUE);
        Pending delayed = caller.send("JOB.LIST", name, "delayed", "COUNT", UPCOMING_PER_QUEUE);
        Pending last = caller.send("JOB.LIST", name, "delayed", "COUNT", 1, "REV");
        lanes.add(
            () ->
                Map.of(
                    "name",
                    name,
                    "delayedCount",
                    queue.number("delayed"),
                    "scheduleCount",
                    queue.number("schedules"),
                    "schedules",
                    itemsOf(
                        schedules, "name", "every", "cron", "tz", "next", "end", "limit", "count"),
                    "setAside",
                    itemsOf(idle, "name", "error").stream()
                        .filter(item -> item.containsKey("error"))
                        .toList(),
                    "delayed",
                    itemsOf(delayed, "id", "name", "due-at"),
                    "last",
                    itemsOf(last, "id", "name", "due-at")));
      }
    }
    return lanes.stream().map(Supplier::get).toList();
  }

  private static List<Map<String, Reply>> itemsOf(Pending listing, String... fields) {
    Reply page = listing.orNil();
    List<Map<String, Reply>> items =
        page.isNil()
            ? List.of()
            : page.asList().get(1).asList().stream().map(Reply::asMap).toList();
    items.forEach(item -> item.keySet().retainAll(List.of(fields)));
    return items;
  }
}
