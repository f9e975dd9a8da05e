package dev.millrace.broker.internal.journal.chronicle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The host's own settings for Chronicle change nothing of what a broker stores. */
class HostPropertiesTest {
  private static final String FILE =
      """
      net.openhft.queue.builder.defaultRollCycle=net.openhft.chronicle.queue.RollCycles:FIVE_MINUTELY
      SingleChronicleQueueBuilder.blocksize=64k
      mappedFile.defaultSyncMode=SYNC
      mappedFile.retain=true
      chronicle.queue.checkInterrupts=true
      chronicle.queue.checkrollcycle=true
      chronicle.store.lock.thread=true
      queue.check.index=true
      queue.force.unlock.mode=NEVER
      wire.usePadding=false
      wire.testAsYaml=true
      bytes.guarded=true
      bytes.bounds.unchecked=true
      """;

  @TempDir Path directory;

  /** Writes, and ends as if it were killed. */
  static final class Host {
    public static void main(String[] arguments) {
      Broker broker = Broker.open(Path.of("data"));
      broker.call("SET", "in the snapshot", "1");
      broker.call("SAVE");
      Thread.currentThread().interrupt();
      var written = broker.callAsync("SET", "in the log", new byte[300_000]);
      Thread.interrupted();
      written.join();
      Runtime.getRuntime().halt(0);
    }
  }

  @Test
  void acknowledgedWritesAreInTheFileThatIsForcedAndRead() throws Exception {
    Files.writeString(directory.resolve("system.properties"), FILE);
    Process host =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
                "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
                "-Dnet.openhft.queue.builder.defaultEpoch=-3600000",
                "-Dbackground.releaser=true",
                "-Duser.timezone=Pacific/Honolulu",
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName())
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(host.getInputStream().readAllBytes(), UTF_8);
    assertThat(host.waitFor()).as(output).isZero();

    Path data = directory.resolve("data");
    assertThat(StoredFiles.walk(data))
        .filteredOn(file -> file.toString().endsWith(".cq4"))
        .containsExactly(StoredFiles.of(data).segment(2));
    try (Broker broker = Broker.open(data)) {
      assertThat(broker.get("in the snapshot")).contains("1");
      assertThat(broker.call("STRLEN", "in the log").asLong()).isEqualTo(300_000);
    }
  }
}
