package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.broker.Broker;
import dev.millrace.broker.time.ManualClock;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.server.RespServer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Runs command lines in this JVM, against a broker of its own on a manual clock. */
final class Shell implements AutoCloseable {
  final ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
  final Broker broker = Broker.builder().clock(clock).build();
  final RespServer server = RespServer.start(broker);
  final JobClient client = JobClient.on(new InProcessTransport(broker));
  final JobQueue<String> queue = client.queue("q", String.class);

  /** A command that has been started. */
  final class Command {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final CompletableFuture<Runnable> onSignal = new CompletableFuture<>();
    private final CompletableFuture<Exit> exit = new CompletableFuture<>();

    private Command start(byte[] input, OutputStream output, String... arguments) {
      Console console = new Console(new ByteArrayInputStream(input), output, new PrintStream(err));
      Map<String, String> environment =
          Map.of(
              "MILLRACE_URL", "redis://127.0.0.1:" + server.port(), "PATH", System.getenv("PATH"));
      JobsCommand app = new JobsCommand(console, environment, onSignal::complete);
      var unused = exit.completeAsync(() -> app.execute(arguments), run -> new Thread(run).start());
      return this;
    }

    Command ends(Exit expected) {
      Exit actual = exit.join();
      assertThat(actual).as(err()).isEqualTo(expected);
      return this;
    }

    Command interrupt() {
      onSignal.join().run();
      return this;
    }

    String out() {
      return out.toString(UTF_8);
    }

    String err() {
      return err.toString(UTF_8);
    }

    JsonNode json() throws IOException {
      return Json.MAPPER.readTree(out());
    }
  }

  Command start(String... arguments) {
    return feed(new byte[0], arguments);
  }

  Command feed(byte[] input, String... arguments) {
    Command command = new Command();
    return command.start(input, command.out, arguments);
  }

  Command into(OutputStream output, String... arguments) {
    return new Command().start(new byte[0], output, arguments);
  }

  /** Runs a command whose arguments have no spaces, which must succeed. */
  Command run(String line) {
    return start(line.split(" ")).ends(Exit.OK);
  }

  /** The test's own timeout ends a wait that is in vain. */
  static void until(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(2);
    }
  }

  @Override
  public void close() {
    try (broker;
        server) {
      client.close();
    }
  }
}
