package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;

/**
 * Two servers may dump one value as different bytes. So each restores what the other dumped, and
 * the later commands and the final comparison of the data judge the outcome.
 */
final class Payloads {
  private Payloads() {}

  static boolean isDump(Command command) {
    return command.is("dump") || isFunction(command, "DUMP");
  }

  static void swap(Comparison comparison, int client, Command dump, Replies payloads)
      throws IOException {
    if (payloads.redis().type() == '$') {
      Command restore =
          dump.is("dump")
              ? Command.of("RESTORE", dump.word(1) + ":restored", "0", "", "REPLACE")
              : Command.of("FUNCTION", "RESTORE", "", "FLUSH");
      Frame reply = runCrossed(comparison, client, restore, payloads).redis();
      assertThat(reply.text()).as("restoring the payloads of %s", dump).isEqualTo("OK");
    }
  }

  /** Runs most generated restores with real payloads, and says whether it ran this command. */
  static boolean restoreReal(Comparison comparison, int client, Command command)
      throws IOException {
    int choice = command.words().hashCode() >>> 1;
    boolean restores = command.is("restore") || isFunction(command, "RESTORE");
    if (!restores || command.size() <= payloadIndex(command) || choice % 5 == 0) {
      return false;
    }
    Command dump = Command.of("FUNCTION", "DUMP");
    if (command.is("restore")) {
      List<String> keys =
          comparison.run(client, Command.of("KEYS", "*")).redis().texts().stream()
              .sorted()
              .toList();
      dump = Command.of("DUMP", keys.isEmpty() ? "" : keys.get(choice / 5 % keys.size()));
    }
    runCrossed(comparison, client, command, comparison.run(client, dump));
    return true;
  }

  private static Replies runCrossed(
      Comparison comparison, int client, Command restore, Replies payloads) throws IOException {
    int index = payloadIndex(restore);
    return comparison.run(
        client,
        restore.with(index, payloads.millrace().text()),
        restore.with(index, payloads.redis().text()));
  }

  private static int payloadIndex(Command restore) {
    return restore.is("restore") ? 3 : 2;
  }

  private static boolean isFunction(Command command, String subcommand) {
    return command.is("function") && command.word(1).equalsIgnoreCase(subcommand);
  }
}
