package dev.millrace.bench.compare;

import dev.millrace.bench.compare.SweepCase.Pick;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Runs each batch as one script that loops over {@code redis.call}. Its arguments are the count of
 * runs, the variables that stay, and then those that vary for each run.
 */
final class LuaLane implements Lane {
  private final SocketLane socket;
  private List<String> staying = List.of();
  private List<String> varying = List.of();
  private String digest = "";

  LuaLane(SocketLane socket) {
    this.socket = socket;
  }

  @Override
  public void begin(SweepCase sweepCase) throws IOException {
    socket.begin(sweepCase);
    List<String> words = sweepCase.commands.stream().flatMap(List::stream).distinct().toList();
    varying = words.stream().filter(SweepCase::varies).toList();
    staying = words.stream().filter(word -> word.contains("<") && !varying.contains(word)).toList();
    StringJoiner script = new StringJoiner("\n");
    script.add("local at = " + (2 + staying.size())).add("for run = 1, tonumber(ARGV[1]) do");
    for (List<String> command : sweepCase.commands) {
      script.add("redis.call(" + String.join(",", command.stream().map(this::lua).toList()) + ")");
    }
    script.add("at = at + " + varying.size()).add("end");
    digest = socket.call("SCRIPT", "LOAD", script.toString());
  }

  @Override
  public Batch prepare(SweepCase sweepCase, List<Pick> picks) {
    List<String> call = new ArrayList<>(List.of("EVALSHA", digest, "0", "" + picks.size()));
    staying.forEach(word -> call.add(socket.ownWord(sweepCase.expand(word, picks.get(0)))));
    picks.forEach(pick -> varying.forEach(word -> call.add(sweepCase.expand(word, pick))));
    return socket.prepare(List.<String[]>of(call.toArray(String[]::new)));
  }

  @Override
  public long cpuNanos() throws IOException {
    return socket.cpuNanos();
  }

  @Override
  public long compilerNanos() throws IOException {
    return socket.compilerNanos();
  }

  private String lua(String word) {
    if (varying.contains(word)) {
      return "ARGV[at + " + varying.indexOf(word) + "]";
    }
    return staying.contains(word) ? "ARGV[" + (2 + staying.indexOf(word)) + "]" : "'" + word + "'";
  }
}
