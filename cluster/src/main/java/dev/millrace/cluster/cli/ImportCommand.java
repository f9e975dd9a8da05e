package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.rdb.ClusterImport;
import dev.millrace.cluster.rdb.ClusterImport.Existing;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "import",
    description = "Loads an RDB file from Redis or Millrace. Clients get LOADING meanwhile.")
final class ImportCommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin Access access = new Access();

  @Parameters(paramLabel = "FILE", arity = "0..1", description = "It is not changed.")
  @Nullable Path file;

  @Option(
      names = "--merge",
      description = "Add to the cluster's keys, provided that it has none of the file's.")
  boolean merge;

  @Option(
      names = "--replace",
      description = "As --merge, but overwrite keys, routes and libraries of the same name.")
  boolean replace;

  @Option(
      names = "--database",
      paramLabel = "N",
      description = "Import this database as 0, and leave out the others.")
  @Nullable Integer database;

  @Option(names = "--force", description = "Go ahead even if the data seems not to fit.")
  boolean force;

  @Option(names = "--abort", description = "In place of FILE: give up an unfinished import.")
  boolean abort;

  @Override
  public Integer call() throws IOException {
    if (abort == (file != null)) {
      throw new SettingException("give either FILE or --abort");
    }
    if (database != null && database < 0) {
      throw new SettingException("there is no database " + database);
    }
    try (ClusterAdmin admin = access.connect(List.of())) {
      ClusterImport fileImport =
          new ClusterImport(admin.connection(), spec.commandLine().getErr()::println);
      ClusterImport.Options options = new ClusterImport.Options(existing(), database, force);
      spec.commandLine()
          .getOut()
          .println(
              file == null
                  ? fileImport.abort()
                  : "Imported " + fileImport.run(file, options) + ".");
      return Exit.OK.code;
    }
  }

  private Existing existing() {
    if (replace) {
      return Existing.REPLACE;
    }
    return merge ? Existing.MERGE : Existing.REFUSE;
  }
}
