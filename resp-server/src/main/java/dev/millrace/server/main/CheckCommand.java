package dev.millrace.server.main;

import dev.millrace.broker.DataCheck;
import dev.millrace.broker.journal.JournalException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** Runs {@code --check-data DIR [--salvage-to NEW_DIR]}, and prints its findings. */
final class CheckCommand {
  private CheckCommand() {}

  static Exit run(List<String> arguments) {
    boolean salvages = arguments.size() == 4 && arguments.get(2).equals("--salvage-to");
    if (!salvages && arguments.size() != 2) {
      return Exit.BAD_CONFIGURATION.because("expected --check-data DIR [--salvage-to NEW_DIR]");
    }
    try {
      Path directory = Path.of(arguments.get(1));
      return salvages ? salvage(directory, Path.of(arguments.get(3))) : check(directory);
    } catch (InvalidPathException e) {
      return Exit.BAD_CONFIGURATION.because(e.getMessage());
    } catch (JournalException e) {
      return Exit.STORAGE_UNUSABLE.because(e.getMessage());
    } catch (OutOfMemoryError e) {
      return Exit.STORAGE_UNUSABLE.because(
          "the data does not fit this Java heap, so it was not checked; give a larger -Xmx");
    }
  }

  private static Exit check(Path directory) {
    DataCheck check = DataCheck.of(directory);
    if (check.isSound()) {
      System.out.println(directory + " is sound. Keys: " + check.keys());
      return Exit.CLEAN;
    }
    printDamage(check, "A salvage would lose ");
    System.out.println("Add --salvage-to NEW_DIR to save what is sound. Keys: " + check.keys());
    return Exit.STORAGE_UNUSABLE;
  }

  private static Exit salvage(Path directory, Path target) {
    DataCheck check = DataCheck.salvage(directory, target);
    printDamage(check, "Lost ");
    System.out.println("Start the server with --dir " + target + ". Keys: " + check.keys());
    return Exit.CLEAN;
  }

  private static void printDamage(DataCheck check, String lossPrefix) {
    check.damage().forEach(finding -> System.out.println("Damage: " + finding));
    check.losses().forEach(loss -> System.out.println(lossPrefix + loss));
  }
}
