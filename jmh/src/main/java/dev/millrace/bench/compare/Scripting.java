package dev.millrace.bench.compare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * redis-benchmark's EVALSHA of one script, at pipeline 16.
 *
 * @param script the name of a resource beside this class
 * @param arguments its one key, then its arguments, between spaces
 */
record Scripting(String script, String arguments) implements Workload {
  private static final int PIPELINE = 16;
  private static final int REQUESTS = 200_000;

  @Override
  public String name() {
    return "script/" + script;
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.MEMORY, Storage.EVERYSEC);
  }

  @Override
  public int warmUps() {
    return 4;
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("EVALSHA", load(server), "1"));
    command.addAll(List.of(arguments.split(" ")));
    RedisBenchmark run = RedisBenchmark.run(server, REQUESTS, PIPELINE, command);
    return RedisBenchmark.figures("EVALSHA", List.of(run));
  }

  private String load(Server server) throws IOException {
    try (InputStream source = requireNonNull(getClass().getResourceAsStream(script + ".lua"));
        Connection connection = server.connect()) {
      return connection.call("SCRIPT", "LOAD", new String(source.readAllBytes(), UTF_8)).toString();
    }
  }
}
