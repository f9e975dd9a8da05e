package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.Settings;
import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.node.ClusterNode;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigException;
import dev.millrace.server.main.ProcessSetup;
import dev.millrace.server.main.Rehearsal;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeoutException;

/** As {@link Rehearsal}, for a private cluster whose nodes all run in this process. */
public final class ClusterRehearsal {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private ClusterRehearsal() {}

  /** Takes a directory for the data. */
  @SuppressWarnings("CatchAndPrintStackTrace") // There is no logger after a failure to start.
  public static void main(String[] args) {
    Exit exit = Exit.FAILED;
    try {
      rehearse(Path.of(args[0]));
      exit = Exit.OK;
    } catch (Exception e) {
      e.printStackTrace();
    } finally {
      // The nodes hold nothing worth keeping, and their threads would keep the process alive.
      System.exit(exit.code);
    }
  }

  private static void rehearse(Path directory)
      throws IOException, ConfigException, InterruptedException, TimeoutException {
    new ClusterCommand().commandLine().parseArgs("node", "--port", "1");
    ClusterKey key = NewKeyCommand.create(directory.resolve(Access.KEY_FILE));
    String password = UUID.randomUUID().toString();
    List<NodeEntry> nodes = new ArrayList<>();
    for (Path home : LocalCommand.nodesIn(directory)) {
      List<String> arguments = new ArrayList<>(List.of("--dir", home.toString()));
      arguments.addAll(List.of("--requirepass", password, "--port", "" + Rehearsal.freePort()));
      arguments.addAll(List.of("--cluster-port", "" + Rehearsal.freePort()));
      Settings settings = CommandLine.parse(arguments, InputStream.nullInputStream()).settings();
      ProcessSetup.anchorPaths(settings);
      ProcessSetup.startLogging(settings);
      nodes.add(new ClusterNode(settings, key).self());
    }
    List<String> addresses = nodes.stream().map(node -> "127.0.0.1:" + node.busPort()).toList();
    try (ClusterAdmin admin = new ClusterAdmin(key, addresses)) {
      admin.create(addresses, 1);
      StatusCommand.print(
          admin.awaitSettled(PATIENCE, progress -> {}), new PrintWriter(Writer.nullWriter()));
    }
    for (NodeEntry node : nodes) {
      Rehearsal.converse(node.port(), password, "CLUSTER SHARDS\nQUIT");
    }
  }
}
