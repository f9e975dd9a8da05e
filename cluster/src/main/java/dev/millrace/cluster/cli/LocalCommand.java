package dev.millrace.cluster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.TlsDirectives;
import dev.millrace.broker.internal.disk.DirectoryUse;
import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.admin.ClusterStatus;
import dev.millrace.cluster.catalog.CatalogChanges;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.node.NodeDirectory;
import dev.millrace.cluster.node.NodeSettings;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigException;
import dev.millrace.server.main.ProcessSetup;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "local",
    description = "Runs a cluster of three nodes on this machine, creating it on first use.",
    footer = "%nEach node is a process of its own. They all stop when this command does.")
final class LocalCommand implements Callable<Integer> {
  static final String DEFAULT_DIRECTORY = "./millrace-cluster-data";
  private static final Duration LOOK = Duration.ofMillis(200);

  @ParentCommand ClusterCommand program = new ClusterCommand();
  @Spec CommandSpec spec = CommandSpec.create();

  @Option(
      names = "--port",
      paramLabel = "P",
      description = "The nodes serve on P, P+1 and P+2. By default ${DEFAULT-VALUE}.")
  int port = 7000;

  @Option(names = "--dir", paramLabel = "DIR", description = "By default ${DEFAULT-VALUE}.")
  Path directory = Path.of(DEFAULT_DIRECTORY);

  @Parameters(
      paramLabel = "DIRECTIVES",
      description = "A redis.conf and --directive VALUE, for all nodes.")
  List<String> directives = new ArrayList<>();

  private final List<NodeProcess> nodes = new ArrayList<>();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

  /** The directories of a local cluster's nodes. */
  static List<Path> nodesIn(Path directory) {
    return IntStream.rangeClosed(1, CatalogChanges.REPLICAS)
        .mapToObj(number -> directory.resolve(DirectoryUse.LOCAL_NODES).resolve("" + number))
        .toList();
  }

  @Override
  public Integer call() throws ConfigException, IOException, InterruptedException {
    ClusterCommand.silenceLibraries();
    if (port < 1 || port + CatalogChanges.REPLICAS - 1 > NodeSettings.MAX_PORT) {
      throw new SettingException("--port must be from 1 to 65533");
    }
    directory = directory.toAbsolutePath().normalize();
    DirectoryUse.refuseBrokersDirectory(directory);
    Settings settings = CommandLine.parse(directives, InputStream.nullInputStream()).settings();
    settings.set(Directives.DIR, Bytes.text(directory.toString().getBytes(UTF_8)));
    NodeSettings.unreadFiles(settings).forEach(spec.commandLine().getErr()::println);
    Path keyFile = directory.resolve(settings.path(Directives.CLUSTER_KEY_FILE));
    ClusterKey key = NewKeyCommand.create(keyFile);
    program.onSignal(() -> stopped.complete(true));
    int code = Exit.OK.code;
    try {
      List<String> addresses = new ArrayList<>();
      for (int index = 0; index < CatalogChanges.REPLICAS; index++) {
        addresses.add(start(index, settings, keyFile));
      }
      try (ClusterAdmin admin = new ClusterAdmin(key, addresses)) {
        code = awaitReady(admin, addresses);
      }
      if (code == Exit.OK.code && !stopped.isDone()) {
        watch();
      }
    } finally {
      nodes.forEach(NodeProcess::askToStop);
      for (NodeProcess node : nodes) {
        node.awaitExit();
      }
    }
    return code;
  }

  /** Returns the address of its cluster port. */
  private String start(int index, Settings common, Path keyFile) throws IOException {
    Path home = nodesIn(directory).get(index);
    NodeEntry known = NodeDirectory.isMember(home) ? NodeDirectory.nodeIn(home) : null;
    if (known != null && known.port() != port + index) {
      throw new SettingException(
          "the cluster in " + directory + " runs with --port " + (known.port() - index));
    }
    int busPort = known == null ? freeBusPort(port + index) : known.busPort();
    List<String> arguments = new ArrayList<>(directives);
    BiConsumer<Setting<?>, Object> flag =
        (setting, value) -> arguments.addAll(List.of("--" + setting.name(), value.toString()));
    flag.accept(Directives.PORT, port + index);
    flag.accept(Directives.DIR, home);
    flag.accept(Directives.CLUSTER_PORT, busPort);
    flag.accept(Directives.CLUSTER_KEY_FILE, keyFile);
    for (Setting<String> shared : ProcessSetup.OWN_FILES) {
      Path file = common.file(shared);
      if (file != null && shared != Directives.UNIXSOCKET) {
        flag.accept(shared, file);
      }
    }
    for (Setting<?> first : List.of(TlsDirectives.PORT, Directives.DASHBOARD_PORT)) {
      if (common.text(first).matches("[1-9]\\d*")) {
        flag.accept(first, Integer.parseInt(common.text(first)) + index);
      }
    }
    Settings own = common.copy();
    own.set(Directives.CLUSTER_PORT, "" + busPort);
    String address = NetUtil.toSocketAddressString(NodeSettings.of(own).host(), busPort);
    nodes.add(new NodeProcess(port + index, arguments, out(), spec.commandLine().getErr()));
    return address;
  }

  /** The usual one if it can be had, since then the node's port is enough to name it. */
  private static int freeBusPort(int nodePort) {
    return IntStream.iterate(nodePort, last -> (last + NodeSettings.BUS_OFFSET) % (1 << 16))
        .skip(1)
        .limit(100)
        .filter(candidate -> candidate >= 1024 && isFree(candidate))
        .findFirst()
        .orElseThrow(() -> new UncheckedIOException(new IOException("no port is free")));
  }

  private static boolean isFree(int port) {
    try (ServerSocket trial = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return trial.isBound();
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns the exit code of a node that has failed to start, if one does. */
  private int awaitReady(ClusterAdmin admin, List<String> addresses) throws InterruptedException {
    // With a majority, the rest are told of the cluster by its leader.
    boolean created = nodesIn(directory).stream().filter(NodeDirectory::isMember).count() > 1;
    while (!stopped.isDone()) {
      for (NodeProcess node : nodes) {
        if (!node.process.isAlive() && node.awaitExit() != 0) {
          return node.awaitExit();
        }
      }
      try {
        if (!created) {
          admin.create(addresses, CatalogChanges.REPLICAS);
          created = true;
        }
        ClusterStatus status = admin.awaitSettled(LOOK, progress -> {});
        if (status.nodes().stream().noneMatch(this::isStarting)) {
          announce(status);
          break;
        }
      } catch (IOException | TimeoutException notYet) {
        Thread.sleep(LOOK.toMillis());
      }
    }
    return Exit.OK.code;
  }

  private boolean isStarting(ClusterStatus.Node member) {
    return member.state().equals(ClusterStatus.UNREACHABLE)
        && nodes.stream()
            .anyMatch(node -> node.process.isAlive() && member.address().endsWith(":" + node.port));
  }

  private void announce(ClusterStatus status) {
    StatusCommand.print(status, out());
    String processes =
        nodes.stream()
            .map(node -> node.port + " (pid " + node.process.pid() + ")")
            .collect(Collectors.joining(", "));
    out()
        .println("Ready to accept connections on " + processes + ". Durable in " + directory + ".");
    out().println("Try: redis-cli -c -p " + port);
  }

  /** Until a signal comes, or no node is left. The others go on when one ends. */
  private void watch() {
    CompletableFuture<?>[] ends =
        nodes.stream()
            .map(node -> node.process.onExit().thenRun(() -> reportEnd(node)))
            .toArray(CompletableFuture<?>[]::new);
    CompletableFuture.anyOf(stopped, CompletableFuture.allOf(ends)).join();
  }

  private void reportEnd(NodeProcess node) {
    if (!stopped.isDone()) {
      out().println(node.port + ": Ended with exit code " + node.process.exitValue());
    }
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }
}
