package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.recover;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class DataDirectoryTest {
  @TempDir Path directory;

  /** Opens a journal in a process of its own, and prints how that went. */
  static final class OtherProcess {
    private OtherProcess() {}

    public static void main(String[] arguments) {
      try {
        System.out.println(recover(Path.of(arguments[0])));
      } catch (JournalException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  private String openInOtherProcess(String... flags) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(flags));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(OtherProcess.class.getName(), directory.toString()));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
  }

  @Test
  void aSecondBrokerIsRefusedAndTheFirstKeepsItsLock() throws IOException {
    try (ListEngine first = new ListEngine(directory)) {
      assertThatThrownBy(() -> recover(directory))
          .isInstanceOf(JournalException.class)
          .hasMessageContaining("in use by another broker in this JVM");
      assertThat(
              openInOtherProcess(
                  "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
                  "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED"))
          .contains("in use by a broker in another process");
      first.commit("a");
    }
    assertThat(recover(directory)).containsExactly("a");
  }

  @Test
  void missingJvmFlagsAreNamedBeforeAnythingIsTouched() throws IOException {
    assertThat(openInOtherProcess("--add-exports=java.base/sun.nio.ch=ALL-UNNAMED"))
        .contains("--add-opens=java.base/java.lang.reflect=ALL-UNNAMED")
        .doesNotContain("sun.nio.ch");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void otherFilesAreLeftAlone() throws IOException {
    Path draft = Files.writeString(directory.resolve("draft"), "mine");
    try (ListEngine engine = new ListEngine(directory)) {
      engine.commit("a");
      assertThat(engine.snapshot()).isTrue();
    }
    Path dump = Files.writeString(directory.resolve("dump.rdb"), "later");
    assertThat(recover(directory)).containsExactly("a");
    assertThat(draft).hasContent("mine");
    assertThat(dump).hasContent("later");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void filesArePrivateToTheirOwner() throws IOException {
    Path data = directory.resolve("new/data");
    try (ListEngine engine = new ListEngine(data)) {
      engine.commit("a");
      assertThat(engine.snapshot()).isTrue();
    }
    for (Path path : StoredFiles.walk(data)) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
          .as("%s", path)
          .endsWith("------");
    }
  }

  @Test
  void aFileInPlaceOfTheDirectoryIsNamed() throws IOException {
    Path file = Files.createFile(directory.resolve("file"));
    assertThatThrownBy(() -> recover(file))
        .isInstanceOf(JournalException.class)
        .hasMessageContaining("Cannot use the data directory " + file);
  }

  @Test
  void aNewerOrForeignFormatIsRefusedAndTheLockReleased() throws IOException {
    assertThat(recover(directory)).isEmpty();
    Path watermark = StoredFiles.of(directory).watermark();
    StoredFiles.flip(watermark, 8, 1);
    assertThatThrownBy(() -> recover(directory)).hasMessageContaining("has format version 3");
    Files.writeString(watermark, "something else altogether");
    assertThatThrownBy(() -> recover(directory)).hasMessageContaining("is not a Millrace file");
  }
}
