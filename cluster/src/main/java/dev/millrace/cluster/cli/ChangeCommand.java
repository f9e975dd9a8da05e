package dev.millrace.cluster.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.admin.ClusterStatus;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** A command that records a change, and then follows the nodes as they carry it out. */
abstract class ChangeCommand implements Callable<Integer> {
  private static final String NEW_NODE = "A running node with an empty directory.";
  private static final String OLD_NODE = "A member's HOST:PORT or id. It may be dead.";

  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin Access access = new Access();

  @Option(names = "--no-wait", description = "End once the change is recorded.")
  boolean noWait;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for the change. By default ${DEFAULT-VALUE}.")
  int timeoutSeconds = 3600;

  private String lastProgress = "";

  abstract void record(ClusterAdmin admin) throws IOException;

  List<NodeAddress> seeds() {
    return List.of();
  }

  @Override
  public Integer call() throws IOException, TimeoutException {
    try (ClusterAdmin admin = access.connect(seeds())) {
      record(admin);
      spec.commandLine().getErr().println("Recorded. It goes on even if this command is stopped.");
      if (!noWait) {
        follow(admin, Duration.ofSeconds(timeoutSeconds));
      }
      return Exit.OK.code;
    }
  }

  void follow(ClusterAdmin admin, Duration limit) throws IOException, TimeoutException {
    StatusCommand.print(admin.awaitSettled(limit, this::showProgress), spec.commandLine().getOut());
  }

  private void showProgress(ClusterStatus status) {
    String progress = StatusCommand.work(status);
    if (!progress.isEmpty() && !progress.equals(lastProgress)) {
      spec.commandLine().getErr().println("Waiting: " + progress);
    }
    lastProgress = progress;
  }

  /** A change that may leave a shard less memory, or more data. */
  abstract static class Crowding extends ChangeCommand {
    @Option(names = "--force", description = "Go ahead even if a shard would pass its maxmemory.")
    boolean force;

    abstract void change(ClusterAdmin admin) throws IOException;

    @Override
    final void record(ClusterAdmin admin) throws IOException {
      if (force) {
        admin.force();
      }
      change(admin);
    }
  }

  @Command(name = "create", description = "Makes three or more new nodes a cluster.")
  static final class Create extends ChangeCommand {
    @Parameters(paramLabel = NodeAddress.LABEL, arity = "1..*", description = NEW_NODE)
    List<NodeAddress> nodes = new ArrayList<>();

    @Option(names = "--shards", paramLabel = "N", description = "By default one for each node.")
    @Nullable Integer shards;

    @Override
    List<NodeAddress> seeds() {
      return nodes;
    }

    @Override
    void record(ClusterAdmin admin) throws IOException {
      admin.create(
          nodes.stream().map(NodeAddress::bus).toList(), shards == null ? nodes.size() : shards);
    }
  }

  @Command(name = "add-node", description = "Adds a node, and gives it its share of replicas.")
  static final class AddNode extends ChangeCommand {
    @Parameters(paramLabel = NodeAddress.LABEL, description = NEW_NODE)
    @Nullable NodeAddress node;

    @Override
    void record(ClusterAdmin admin) throws IOException {
      admin.addNode(requireNonNull(node).bus());
    }
  }

  @Command(name = "replace-node", description = "Gives a member's replicas to a new node.")
  static final class ReplaceNode extends ChangeCommand {
    @Parameters(index = "0", paramLabel = "OLD", description = OLD_NODE)
    String old = "";

    @Parameters(index = "1", paramLabel = NodeAddress.LABEL, description = NEW_NODE)
    @Nullable NodeAddress node;

    @Override
    void record(ClusterAdmin admin) throws IOException {
      admin.replaceNode(old, requireNonNull(node).bus());
    }
  }

  @Command(name = "remove-node", description = "Gives a member's replicas to the other members.")
  static final class RemoveNode extends Crowding {
    @Parameters(paramLabel = "OLD", description = OLD_NODE)
    String old = "";

    @Override
    void change(ClusterAdmin admin) throws IOException {
      admin.removeNode(old);
    }
  }

  @Command(name = "add-shard", description = "Adds a shard, and moves its share of slots to it.")
  static final class AddShard extends Crowding {
    @Override
    void change(ClusterAdmin admin) throws IOException {
      admin.addShard();
    }
  }

  @Command(name = "remove-shard", description = "Moves a shard's slots to the others, and ends it.")
  static final class RemoveShard extends Crowding {
    @Parameters(paramLabel = "NUMBER", description = "As status shows it.")
    int number;

    @Override
    void change(ClusterAdmin admin) throws IOException {
      admin.removeShard(number);
    }
  }
}
