package dev.millrace.server.dashboard.internal;

import static java.util.Objects.requireNonNull;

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

  private OverviewData() {}

  /** Running totals, from which the page works out rates. */
  static Object sample(UserConnection caller, Request request) {
    Pending info =
        caller.send("INFO", "server", "clients", "memory", "persistence", "stats", "keyspace");
    long ownCommands = caller.commandsSent();
    Pending latency = caller.send("LATENCY", "HISTOGRAM");
    List<Reply> queues = Queues.names(caller, "COUNT", QUEUES_SUMMED);
    Map<String, Long> jobs = new HashMap<>();
    for (Pending pending :
        queues.stream().map(name -> caller.send("QUEUE.INFO", name.asBytes())).toList()) {
      if (pending.orNil() instanceof Reply.Pairs queue) {
        Map<String, Reply> fields = queue.asMap();
        for (String total : List.of("total-added", "total-completed", "total-failed")) {
          jobs.merge(total, requireNonNull(fields.get(total)).asLong(), Long::sum);
        }
      }
    }
    return Map.of(
        "info",
        Statistics.info(info.get()),
        "latency",
        Statistics.callsByMicros(latency.orNil()),
        "jobs",
        jobs,
        "ownCommands",
        ownCommands);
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
        (name, value) -> value.substring(0, Math.min(value.length(), UserConnection.LISTED_BYTES)));
    return client;
  }
}
