package dev.millrace.compat.differential;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Shrinkable;
import net.jqwik.api.ShrinkingDistance;

/** A sequence of commands from a few clients. It shrinks by dropping steps. */
record Scenario(int protocol, List<Step> steps) implements Shrinkable<Scenario> {
  static final int CLIENTS = 3;

  /**
   * @param tableName the command's name in the command table
   */
  record Step(int client, String tableName, Command command) {
    /** A time to live that runs out, which the test waits for. */
    static Step lapse(int client, String key) {
      return new Step(client, "pexpire", Command.of("PEXPIRE", key, "1"));
    }

    static boolean isLapse(Command command) {
      return command.equals(lapse(0, command.word(1)).command());
    }
  }

  @Override
  public Scenario value() {
    return this;
  }

  @Override
  public Stream<Shrinkable<Scenario>> shrink() {
    return IntStream.iterate(steps.size() / 2, length -> length > 0, length -> length / 2)
        .boxed()
        .flatMap(
            length ->
                IntStream.range(0, steps.size() / length)
                    .mapToObj(run -> without(run * length, length)));
  }

  private Scenario without(int start, int length) {
    List<Step> rest = new ArrayList<>(steps);
    rest.subList(start, start + length).clear();
    return new Scenario(protocol, rest);
  }

  @Override
  public ShrinkingDistance distance() {
    return ShrinkingDistance.of(steps.size());
  }

  @Override
  public String toString() {
    return steps.stream()
        .map(step -> "client " + step.client() + "> " + step.command())
        .collect(joining("\n", "RESP" + protocol + "\n", ""));
  }
}
