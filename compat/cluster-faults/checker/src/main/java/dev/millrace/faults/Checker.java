package dev.millrace.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.ValueResult;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResult;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.kotlinx.lincheck.execution.HBClock;
import org.jetbrains.kotlinx.lincheck.execution.ResultWithClock;
import org.jetbrains.kotlinx.lincheck.verifier.linearizability.LinearizabilityVerifier;

/**
 * Reads one history from each line, and prints {@code true} if it is linearizable. Operations are
 * separated by semicolons, and read {@code CLIENT START END RESULT METHOD ARGUMENT...}.
 *
 * <p>An operation with the result {@code ?} got no answer. It is a thread of its own that never
 * ends and accepts any result, so it may take effect at any later time, or after everything else.
 */
public final class Checker {
  private static final Map<String, Method> METHODS =
      Arrays.stream(Model.class.getDeclaredMethods())
          .collect(Collectors.toMap(Method::getName, method -> method));

  private Checker() {}

  public static void main(String[] arguments) {
    // Keeps the verifier from instrumenting the model, which only a scheduler of Lincheck's needs.
    System.setProperty("lincheck.instrumentAllClasses", "true");
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(line -> System.out.println(isLinearizable(threadsOf(line))));
  }

  private static List<List<Operation>> threadsOf(String history) {
    Map<String, List<Operation>> byClient = new TreeMap<>();
    List<List<Operation>> unanswered = new ArrayList<>();
    for (String text : history.split(";", -1)) {
      List<String> words = List.of(text.split(" ", -1));
      long start = Long.parseLong(words.get(1));
      Actor actor = new Actor(METHODS.get(words.get(4)), words.subList(5, words.size()));
      if (words.get(3).equals("?")) {
        unanswered.add(List.of(new Operation(actor, start, Long.MAX_VALUE, new Anything())));
      } else {
        byClient
            .computeIfAbsent(words.get(0), client -> new ArrayList<>())
            .add(new Operation(actor, start, Long.parseLong(words.get(2)), words.get(3)));
      }
    }
    // The search tries threads in order, and these are rarely needed.
    List<List<Operation>> threads = new ArrayList<>(byClient.values());
    threads.addAll(unanswered);
    return threads;
  }

  private static boolean isLinearizable(List<List<Operation>> threads) {
    List<List<Actor>> actors =
        threads.stream().map(thread -> thread.stream().map(Operation::actor).toList()).toList();
    List<List<ResultWithClock>> results =
        threads.stream()
            .map(thread -> thread.stream().map(each -> each.resultAmong(threads)).toList())
            .toList();
    return new LinearizabilityVerifier(Model.class)
        .verifyResults(
            new ExecutionScenario(List.of(), actors, List.of(), null),
            new ExecutionResult(List.of(), results, List.of()));
  }

  private record Operation(Actor actor, long start, long end, Object result) {
    /** The clock says how many operations of each thread had ended when this one began. */
    ResultWithClock resultAmong(List<List<Operation>> threads) {
      int[] clock =
          threads.stream()
              .mapToInt(thread -> (int) thread.stream().filter(other -> other.end < start).count())
              .toArray();
      return new ResultWithClock(new ValueResult(result), new HBClock(clock));
    }
  }

  private static final class Anything {
    @Override
    public boolean equals(Object other) {
      return other != null;
    }

    @Override
    public int hashCode() {
      return 0;
    }
  }
}
