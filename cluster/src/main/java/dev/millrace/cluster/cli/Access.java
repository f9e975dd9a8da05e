package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.node.NodeDirectory;
import dev.millrace.cluster.rpc.ClusterKey;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how to reach a cluster. */
final class Access {
  static final String KEY_FILE = "cluster.key";

  @Option(
      names = "--node",
      paramLabel = NodeAddress.LABEL,
      description = "Any member. Add @CLUSTER_PORT unless that is PORT + 10000.")
  @Nullable NodeAddress node;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description =
          "In place of --node: the directory of a local cluster, or of a node here. By default "
              + LocalCommand.DEFAULT_DIRECTORY
              + ".")
  @Nullable Path directory;

  @Option(
      names = "--key-file",
      paramLabel = "FILE",
      defaultValue = "${env:MILLRACE_KEY_FILE}",
      description = "By default $MILLRACE_KEY_FILE, or else cluster.key in DIR, or here.")
  @Nullable Path keyFile;

  static ClusterKey readKey(Path file) {
    try {
      return ClusterKey.read(file);
    } catch (AccessDeniedException e) {
      throw new SettingException(file + ": no permission to read the cluster's key");
    } catch (IOException e) {
      throw new SettingException(String.valueOf(e.getMessage()));
    }
  }

  /** Through the node that the options name, or failing that, through these. */
  ClusterAdmin connect(List<NodeAddress> others) throws IOException {
    ClusterCommand.silenceLibraries();
    List<String> seeds =
        Stream.concat(Stream.ofNullable(node), others.stream()).map(NodeAddress::bus).toList();
    Path home = directory;
    if (seeds.isEmpty()) {
      home = Objects.requireNonNullElse(directory, Path.of(LocalCommand.DEFAULT_DIRECTORY));
      seeds = nodesIn(home);
    }
    Path beside = Objects.requireNonNullElse(home, Path.of("")).resolve(KEY_FILE);
    return new ClusterAdmin(readKey(Objects.requireNonNullElse(keyFile, beside)), seeds);
  }

  private static List<String> nodesIn(Path home) throws IOException {
    List<String> addresses = new ArrayList<>();
    for (Path each : Stream.concat(Stream.of(home), LocalCommand.nodesIn(home).stream()).toList()) {
      Optional.ofNullable(NodeDirectory.nodeIn(each))
          .ifPresent(node -> addresses.add(node.busAddress()));
    }
    if (addresses.isEmpty()) {
      throw new SettingException("no node has run in " + home + "; give --node or --dir");
    }
    return addresses;
  }
}
