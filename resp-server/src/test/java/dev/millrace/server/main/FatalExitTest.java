package dev.millrace.server.main;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.TestServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server that has lost a vital thread exits with a failure code. */
class FatalExitTest {
  private static final String SERVER = "--appendonly no --save --port ";

  @TempDir Path directory;
  private final int port = TestServer.freePort();

  @Test
  void aServerNamesTheCauseAndRemovesItsPidFile() throws Exception {
    Path pidFile = directory.resolve("pid");
    String output =
        server().run("Ready", "millrace-accept", SERVER + port, "--pidfile", "" + pidFile);

    assertThat(output).contains("A vital thread has died", "an interrupt has closed the listener");
    assertThat(pidFile).doesNotExist();
  }

  @Test
  void aServerExitsEvenIfItsHeapIsExhausted() throws Exception {
    assertThat(server().run("Ready", "heap", SERVER + port)).contains("A vital thread has died");
  }

  private Victim server() {
    return new Victim(Main.class, directory, port);
  }
}
