package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.server.dashboard.internal.Queues.Figures;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What the list of queues, a queue's page and the timeline show. */
final class QueueData {
  private static final int QUEUES_PER_PAGE = 50;
  private static final int QUEUES_SEARCHED = 500;
  private static final int UPCOMING_PER_QUEUE = 20;
  private static final String[] SCHEDULE_FIELDS = {
    "name", "every", "cron", "tz", "next", "end", "limit", "count", "error"
  };

  /** Some queues' names, and the name that follows them or nil. */
  private record Names(List<Reply> names, Reply next) {}

  private QueueData() {}

  static Object list(UserConnection caller, Request request) {
    Names page = names(caller, request, QUEUES_PER_PAGE);
    return pageOf(rows(Queues.read(caller, page.names())), page.next());
  }

  static Object listBullMq(UserConnection caller, Request request) {
    Names page = names(caller, request, QUEUES_PER_PAGE, "BULLMQ");
    return pageOf(rows(Queues.readBullMq(caller, page.names())), page.next());
  }

  static Object one(UserConnection caller, Request request) {
    byte[] key = Queues.keyOf(request);
    Figures queue = request.has("bullmq") ? readBullMq(caller, key) : read(caller, key);
    Map<String, Object> row = new HashMap<>(rowOf(queue));
    row.put("missing", queue.number("total-added") == 0 && Queues.isMissing(caller, key));
    return row;
  }

  static Object schedules(UserConnection caller, Request request) {
    return tableOf(caller, request, "SCHEDULE.LIST", SCHEDULE_FIELDS);
  }

  static Object halts(UserConnection caller, Request request) {
    return tableOf(caller, request, "QUEUE.HALTED", "group", "id", "failed-at", "waiting");
  }

  /** Passes over the queues that have nothing planned, so the page may be empty before the end. */
  static Object timeline(UserConnection caller, Request request) {
    Names searched = names(caller, request, QUEUES_SEARCHED);
    List<Figures> planned =
        Queues.read(caller, searched.names()).stream()
            .filter(queue -> queue.number("delayed") + queue.number("schedules") > 0)
            .toList();
    List<Supplier<Object>> lanes =
        planned.stream().limit(QUEUES_PER_PAGE).map(queue -> laneOf(caller, queue)).toList();
    return pageOf(
        lanes.stream().map(Supplier::get).toList(),
        planned.size() > QUEUES_PER_PAGE ? planned.get(QUEUES_PER_PAGE).name() : searched.next());
  }

  private static Figures read(UserConnection caller, byte[] name) {
    Pending counts = caller.send("QUEUE.COUNTS", name);
    Pending info = caller.send("QUEUE.INFO", name);
    return new Figures(new Reply.Bulk(name), counts.get().asMap(), info.get().asMap());
  }

  private static Figures readBullMq(UserConnection caller, byte[] metaKey) {
    return Queues.readBullMq(caller, List.of(new Reply.Bulk(metaKey))).stream()
        .findAny()
        .orElseThrow(
            () ->
                new HttpError(FORBIDDEN, "That is no queue of BullMQ's that this user may read."));
  }

  /** The queues that begin with {@code prefix}, from the name {@code from} on. */
  private static Names names(UserConnection caller, Request request, int count, String... options) {
    String prefix = request.text("prefix", "");
    List<Object> arguments = new ArrayList<>(List.of(options));
    Collections.addAll(
        arguments, "FROM", Bytes.of(request.text("from", prefix)), "COUNT", count + 1);
    List<Reply> names =
        caller.call("QUEUE.LIST", arguments.toArray()).asList().stream()
            .takeWhile(name -> Bytes.text(name.asBytes()).startsWith(prefix))
            .toList();
    return names.size() > count
        ? new Names(names.subList(0, count), names.get(count))
        : new Names(names, new Reply.Nil());
  }

  private static Object pageOf(List<?> queues, Reply next) {
    return Map.of("queues", queues, "next", next);
  }

  private static List<?> rows(List<Figures> queues) {
    return queues.stream().map(QueueData::rowOf).toList();
  }

  private static Map<String, Object> rowOf(Figures queue) {
    return Map.of("name", queue.name(), "counts", queue.counts(), "info", queue.info());
  }

  /** Sends the commands for one queue of the timeline, and gives what waits for their replies. */
  private static Supplier<Object> laneOf(UserConnection caller, Figures queue) {
    byte[] name = queue.name().asBytes();
    Pending schedules = caller.send("SCHEDULE.LIST", name, "COUNT", UPCOMING_PER_QUEUE);
    // Schedules that are set aside have no next tick, so they come last.
    long from = Math.max(0, queue.number("schedules") - UPCOMING_PER_QUEUE);
    Pending idle = caller.send("SCHEDULE.LIST", name, "FROM", from, "COUNT", UPCOMING_PER_QUEUE);
    Pending delayed = caller.send("JOB.LIST", name, "delayed", "COUNT", UPCOMING_PER_QUEUE);
    Pending last = caller.send("JOB.LIST", name, "delayed", "COUNT", 1, "REV");
    return () ->
        Map.of(
            "name", name,
            "paused", queue.number("paused"),
            "delayedCount", queue.number("delayed"),
            "scheduleCount", queue.number("schedules"),
            "schedules", itemsOf(schedules.orNil(), SCHEDULE_FIELDS),
            "setAside",
                itemsOf(idle.orNil(), "name", "error").stream()
                    .filter(item -> item.containsKey("error"))
                    .toList(),
            "delayed", itemsOf(delayed.orNil(), "id", "name", "due-at"),
            "last", itemsOf(last.orNil(), "id", "name", "due-at"));
  }

  private static Object tableOf(
      UserConnection caller, Request request, String command, String... fields) {
    Object[] arguments = {
      request.bytes("queue"), "FROM", request.offset("cursor"), "COUNT", Scan.ROWS_PER_PAGE
    };
    Reply page = caller.call(command, arguments);
    return Scan.page(itemsOf(page, fields), Long.toString(page.asList().get(0).asLong()));
  }

  private static List<Map<String, Reply>> itemsOf(Reply page, String... fields) {
    List<Map<String, Reply>> items =
        page.isNil()
            ? List.of()
            : page.asList().get(1).asList().stream().map(Reply::asMap).toList();
    items.forEach(item -> item.keySet().retainAll(List.of(fields)));
    return items;
  }
}
