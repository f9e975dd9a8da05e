package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.admin.ClusterRecovery;
import dev.millrace.cluster.catalog.RefusedChange;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "recover",
    description =
        "Goes on without nodes that are lost for good, where they were a majority. It can lose writes.")
final class RecoverCommand extends ChangeCommand {
  @Parameters(
      paramLabel = "LOST",
      description =
          "The HOST:PORT or id of each lost node. Without any, an earlier recovery is finished.")
  List<String> lost = new ArrayList<>();

  @Option(
      names = "--accept-data-loss",
      description = "Go ahead. Without it, the command only says what may be lost.")
  boolean accepted;

  @Override
  void record(ClusterAdmin admin) throws IOException {
    if (lost.isEmpty()) {
      if (admin.connection().catalog().lostNodes().isEmpty()) {
        throw new SettingException("name the nodes that are lost");
      }
      return;
    }
    ClusterRecovery recovery = new ClusterRecovery(admin.connection());
    ClusterRecovery.Plan plan = recovery.plan(lost);
    plan.consequences().forEach(spec.commandLine().getOut()::println);
    RefusedChange.unless(
        accepted, "nothing was changed; give --accept-data-loss if those nodes cannot come back");
    recovery.record(plan);
  }

  @Override
  void follow(ClusterAdmin admin, Duration limit) throws IOException, TimeoutException {
    new ClusterRecovery(admin.connection()).mendSlots(limit, spec.commandLine().getOut()::println);
    super.follow(admin, limit);
  }
}
