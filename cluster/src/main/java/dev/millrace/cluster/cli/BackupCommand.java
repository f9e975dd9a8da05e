package dev.millrace.cluster.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.rdb.ClusterBackup;
import dev.millrace.cluster.rdb.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "backup", description = "Writes all keys, routes and functions to one RDB file.")
final class BackupCommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin Access access = new Access();

  @Parameters(paramLabel = "FILE", description = "It is replaced once the new one is whole.")
  @Nullable Path file;

  @Override
  public Integer call() throws IOException {
    try (ClusterAdmin admin = access.connect(List.of())) {
      Summary summary =
          new ClusterBackup(admin.connection(), spec.commandLine().getErr()::println)
              .run(requireNonNull(file));
      spec.commandLine().getOut().println("Wrote " + summary + " to " + file + ".");
      return Exit.OK.code;
    }
  }
}
