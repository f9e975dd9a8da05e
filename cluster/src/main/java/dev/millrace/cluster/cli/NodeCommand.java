package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.disk.DirectoryUse;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.cluster.admin.NodeDashboard;
import dev.millrace.cluster.node.ClusterNode;
import dev.millrace.cluster.node.NodeSettings;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigException;
import dev.millrace.server.main.FatalExit;
import dev.millrace.server.main.ProcessSetup;
import dev.millrace.server.main.ServiceManager;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "node",
    description = "Runs one node until a signal or SHUTDOWN stops it.",
    customSynopsis = "millrace-cluster node [redis.conf] [--directive VALUE...]",
    footer = {
      "",
      "It takes the directives of millrace-server. These matter most:",
      "  --port 6379                      further replicas use PORT + 100, + 200...",
      "  --bind 127.0.0.1                 on a network, also set --requirepass",
      "  --dir ./millrace-data",
      "  --cluster-key-file cluster.key   from new-key; a relative name is in the dir",
      "  --cluster-port PORT+10000        where the other nodes reach it",
      "  --cluster-announce-ip HOST       if that is not the address that it binds"
    })
final class NodeCommand implements Callable<Integer> {
  static final String UNTIL_EOF = "--until-eof";

  @ParentCommand ClusterCommand program = new ClusterCommand();

  /** So that a node does not outlive the local cluster that started it, however that ends. */
  @Option(names = UNTIL_EOF, hidden = true)
  boolean untilEof;

  @Parameters(hidden = true)
  List<String> arguments = new ArrayList<>();

  @Override
  public Integer call() throws ConfigException {
    Settings settings = CommandLine.parse(arguments, System.in).settings();
    ProcessSetup.anchorPaths(settings);
    DirectoryUse.refuseBrokersDirectory(settings.path(Directives.DIR));
    try {
      ProcessSetup.startLogging(settings);
    } catch (IOException e) {
      throw new SettingException("cannot open the logfile: " + e);
    }
    Logger log = LoggerFactory.getLogger(NodeCommand.class);
    if (!settings.isDurable() || settings.syncPolicy() != SyncPolicy.ALWAYS) {
      log.warn("A node forces every write to disk, whatever appendonly and appendfsync say");
    }
    NodeSettings.unreadFiles(settings).forEach(log::warn);
    Path keyFile =
        settings.path(Directives.DIR).resolve(settings.path(Directives.CLUSTER_KEY_FILE));
    CompletableFuture<String> stopReason = new CompletableFuture<>();
    program.onSignal(() -> stopReason.complete("a signal"));
    if (untilEof) {
      stopAtEndOfInput(stopReason);
    }
    ClusterKey key = Access.readKey(keyFile);
    String dashboardPort = settings.get(Directives.DASHBOARD_PORT);
    try (ClusterNode node = new ClusterNode(settings, key);
        NodeDashboard dashboard =
            dashboardPort.equals("no")
                ? null
                : new NodeDashboard(node, key, settings, Integer.parseInt(dashboardPort))) {
      FatalExit.watch(node.raft().vitals(), settings);
      ProcessSetup.writePidFile(settings);
      var unused = node.raft().stuck().thenAccept(reason -> halt(reason, settings, log));
      log.info(
          "Millrace {}. Node {} listens for other nodes on port {}. {}",
          Version.MILLRACE,
          node.self().name(),
          node.self().busPort(),
          node.isMember() ? "Durable in " + settings.path(Directives.DIR) : "It is no member yet");
      if (dashboard != null) {
        log.info("The dashboard is at {}", dashboard.url());
      }
      ServiceManager.announceReady(settings);
      log.info("Stopping on {}", CompletableFuture.anyOf(stopReason, node.stopReason()).join());
      ProcessSetup.deletePidFile(settings);
    }
    log.info("Stopped");
    return Exit.OK.code;
  }

  /** An orderly stop would hang too. The other nodes take this as a crash, which loses nothing. */
  private static void halt(String reason, Settings settings, Logger log) {
    log.error("{}, so this node ends. Start it again", reason);
    ProcessSetup.deletePidFile(settings);
    Runtime.getRuntime().halt(Exit.FAILED.code);
  }

  private static void stopAtEndOfInput(CompletableFuture<String> stopReason) {
    Runnable watch =
        () -> {
          try {
            System.in.transferTo(OutputStream.nullOutputStream());
          } catch (IOException e) {
            stopReason.complete(e.toString());
          }
          stopReason.complete("the end of the local cluster");
        };
    Daemons.create("millrace-parent", watch).start();
  }
}
