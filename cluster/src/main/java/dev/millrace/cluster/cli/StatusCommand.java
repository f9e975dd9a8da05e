package dev.millrace.cluster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.admin.ClusterStatus;
import dev.millrace.cluster.catalog.CatalogChanges;
import dev.millrace.cluster.catalog.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "status", description = "Shows the nodes, the shards and any change under way.")
final class StatusCommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin Access access = new Access();

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    try (ClusterAdmin admin = access.connect(List.of())) {
      ClusterStatus status = admin.status();
      PrintWriter out = spec.commandLine().getOut();
      if (json) {
        out.println(new String(Json.write(status), UTF_8));
      } else {
        print(status, out);
      }
      return status.isHealthy() ? Exit.OK.code : Exit.UNHEALTHY.code;
    }
  }

  static void print(ClusterStatus status, PrintWriter out) {
    List<List<?>> nodes = new ArrayList<>();
    nodes.add(List.of("NODE", "CLUSTER PORT", "STATE", "CATALOG"));
    for (ClusterStatus.Node node : status.nodes()) {
      nodes.add(
          List.of(node.address(), node.clusterPort(), node.state(), node.voter() ? "keeper" : ""));
    }
    List<List<?>> shards = new ArrayList<>();
    shards.add(List.of("SHARD", "SLOTS", "KEYS", "IN HEAP", "ON DISK", "LEADER", "OTHER REPLICAS"));
    status.shards().forEach(shard -> shards.add(row(shard)));
    String work = work(status);
    out.println(
        String.join(
            "\n",
            "The cluster is " + status.state() + (work.isEmpty() ? "" : ": " + work) + ".\n",
            table(nodes),
            table(shards)));
  }

  /** What is left of the change under way. */
  static String work(ClusterStatus status) {
    Map<String, Long> counts = new LinkedHashMap<>();
    counts.put("slots to move", (long) status.movingSlots());
    for (String role : List.of("joining", "leaving")) {
      counts.put(
          "replicas " + role,
          status.shards().stream()
              .flatMap(shard -> shard.replicas().stream())
              .filter(member -> member.role().equals(role))
              .count());
    }
    counts.put(
        "shards with too few replicas (add a node)",
        status.shards().stream()
            .filter(s -> s.replicas().size() < CatalogChanges.REPLICAS)
            .count());
    counts.put("shards without a leader", status.shards().stream().filter(s -> !s.isLed()).count());
    counts.put(
        "nodes unreachable",
        status.nodes().stream().filter(n -> n.state().equals(ClusterStatus.UNREACHABLE)).count());
    return Stream.concat(
            counts.entrySet().stream()
                .filter(count -> count.getValue() > 0)
                .map(count -> count.getKey() + " " + count.getValue()),
            status.moves().stream()
                .filter(move -> !move.problem().isEmpty())
                .map(move -> "shard " + move.from() + " will try again (" + move.problem() + ")")
                .distinct())
        .collect(Collectors.joining(", "));
  }

  private static List<?> row(ClusterStatus.Shard shard) {
    StringJoiner leaders = new StringJoiner(", ").setEmptyValue("none");
    StringJoiner others = new StringJoiner(", ");
    for (ClusterStatus.Member member : shard.replicas()) {
      String address = member.address().isEmpty() ? member.node() : member.address();
      switch (member.role()) {
        case "leader" -> leaders.add(address);
        case "follower" -> others.add(address);
        default -> others.add(address + " (" + member.role() + ")");
      }
    }
    String slots =
        shard.slots() + (shard.slots() == shard.wantedSlots() ? "" : " -> " + shard.wantedSlots());
    return List.of(
        shard.number(),
        slots,
        shard.isLed() ? shard.keys() : "",
        shard.isLed() ? megabytes(shard.usedBytes()) : "",
        shard.isLed() ? megabytes(shard.diskBytes()) : "",
        leaders,
        others);
  }

  private static String megabytes(long bytes) {
    return Math.round(bytes / 1048576.0) + " MB";
  }

  private static String table(List<List<?>> rows) {
    StringBuilder format = new StringBuilder();
    for (int column = 0; column < rows.get(0).size(); column++) {
      int index = column;
      int width = rows.stream().mapToInt(row -> row.get(index).toString().length()).max().orElse(1);
      format.append("%-").append(width).append("s  ");
    }
    return rows.stream()
        .map(row -> format.toString().formatted(row.toArray()).stripTrailing() + "\n")
        .collect(Collectors.joining());
  }
}
