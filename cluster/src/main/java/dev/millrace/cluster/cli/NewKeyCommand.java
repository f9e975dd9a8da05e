package dev.millrace.cluster.cli;

import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.rpc.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "new-key", description = "Makes the secret that nodes and operators share.")
final class NewKeyCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "FILE",
      defaultValue = Access.KEY_FILE,
      description = "It must not exist. By default ${DEFAULT-VALUE}.")
  Path file = Path.of("");

  @Override
  public Integer call() {
    if (Files.exists(file)) {
      throw new SettingException(file + " exists already");
    }
    create(file);
    return Exit.OK.code;
  }

  /** Reads the file if it exists. */
  static ClusterKey create(Path file) {
    try {
      return Files.exists(file) ? Access.readKey(file) : ClusterKey.readOrCreate(file);
    } catch (IOException e) {
      throw new JournalException("Cannot write " + file + ": " + e, e);
    }
  }
}
