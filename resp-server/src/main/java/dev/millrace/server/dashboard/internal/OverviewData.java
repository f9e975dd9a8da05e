package dev.millrace.server.dashboard.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.session.ClientDetails;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the overview shows. */
final class OverviewData {
  private static final int QUEUES_SUMMED = 1000;
  private static final int CLIENTS_SHOWN = 100;
  private static final int SLOW_COMMANDS_SHOWN = 10;
  private static final List<String> SUMMED_FIELDS =
      List.of("total-added", "total-completed", "total-failed", "halted-groups");

  private OverviewData() {}

  /** The broker's state, and running totals from which the page works out rates. */
  static Object sample(UserConnection caller, Health health) {
    Pending info =
        caller.send(
            "INFO",
            "server",
            "clients",
            "memory",
            "persistence",
            "stats",
            "replication",
            "keyspace");
    Pending latency = caller.send("LATENCY", "HISTOGRAM");
    return Map.of(
        "health", health.text(),
        "info", Statistics.info(info.get()),
        "latency",
            latency.orNil().isNil() ? new Reply.Nil() : Statistics.callsByMicros(latency.get()),
        "queues", queues(caller));
  }

  /**
   * Nil while the data cannot be read, as during a load or without a leader. The verdict is needed
   * most then, so this must not fail the request.
   */
  private static Object queues(UserConnection caller) {
    try {
      List<Reply> names = Queues.names(caller, "COUNT", QUEUES_SUMMED + 1);
      return Map.of(
          "sums", sums(caller, names.stream().limit(QUEUES_SUMMED).toList()),
          "hasMore", names.size() > QUEUES_SUMMED,
          "hasBullMq", !Queues.names(caller, "BULLMQ", "COUNT", 1).isEmpty());
    } catch (BrokerException | HttpError unreadable) {
      return new Reply.Nil();
    }
  }

  /** Adds up fields of {@code QUEUE.INFO}. It is empty if no queue could be read. */
  private static Map<String, Long> sums(UserConnection caller, List<Reply> queues) {
    Map<String, Long> sums = new HashMap<>();
    for (Pending pending :
        queues.stream().map(name -> caller.send("QUEUE.INFO", name.asBytes())).toList()) {
      if (pending.orNil() instanceof Reply.Pairs queue) {
        Map<String, Reply> fields = queue.asMap();
        for (String field : SUMMED_FIELDS) {
          sums.merge(field, requireNonNull(fields.get(field)).asLong(), Long::sum);
        }
      }
    }
    return sums;
  }

  static Object clients(UserConnection caller, Request request) {
    List<String> lines =
        caller.call("CLIENT", "LIST").asString().lines().filter(line -> !isOwn(line)).toList();
    return Map.of(
        "clients", lines.stream().limit(CLIENTS_SHOWN).map(OverviewData::client).toList(),
        "total", lines.size());
  }

  static Object slowCommands(UserConnection caller, Request request) {
    return caller.call("SLOWLOG", "GET", SLOW_COMMANDS_SHOWN);
  }

  private static boolean isOwn(String line) {
    return line.contains(" addr=" + ClientDetails.IN_PROCESS.address() + " ")
        && line.contains(" name=" + UserConnection.NAME + " ");
  }

  private static Map<String, String> client(String line) {
    Map<String, String> client = Statistics.fields(line, " ", '=');
    client.replaceAll(
        (name, value) ->
            value.length() <= UserConnection.LISTED_BYTES
                ? value
                : value.substring(0, UserConnection.LISTED_BYTES) + "…");
    return client;
  }
}
