package dev.millrace.bench.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.bench.compare.SweepCase.Pick;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;

/** Pipelines each batch, and skips the replies unparsed, so that the client costs little. */
final class SocketLane implements Lane.Direct, AutoCloseable {
  private static final String END = "end-of-batch";
  private static final byte[] END_REPLY = (END + "\r\n").getBytes(ISO_8859_1);

  private final Connection connection;
  private final ThreadTimes threads;
  private String dump = "";

  SocketLane(Server server) throws IOException {
    connection = server.connect();
    threads = new ThreadTimes(server.pid());
  }

  @Override
  public void begin(SweepCase sweepCase) throws IOException {
    dump = sweepCase.text.contains(SweepCase.DUMP) ? call("DUMP", "k") : "";
  }

  @Override
  public Batch prepare(SweepCase sweepCase, List<Pick> picks) {
    return prepare(sweepCase.expand(picks, this::ownWord));
  }

  @Override
  public Batch prepare(List<String[]> commands) {
    ByteArrayOutputStream requests = new ByteArrayOutputStream();
    commands.forEach(command -> requests.writeBytes(Connection.encode(command)));
    requests.writeBytes(Connection.encode("ECHO", END));
    byte[] encoded = requests.toByteArray();
    return () -> {
      connection.send(encoded);
      connection.skipThrough(END_REPLY);
    };
  }

  @Override
  public String call(String... words) throws IOException {
    return connection.call(words).toString();
  }

  @Override
  public long cpuNanos() throws IOException {
    return threads.nanos();
  }

  @Override
  public long compilerNanos() throws IOException {
    return threads.compilerNanos();
  }

  String ownWord(String word) {
    return word.equals(SweepCase.DUMP) ? dump : word;
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }
}
