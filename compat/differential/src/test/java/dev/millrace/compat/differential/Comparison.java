package dev.millrace.compat.differential;

import dev.millrace.compat.differential.Scenario.Step;
import java.io.IOException;
import java.util.List;

/** Runs steps on both servers in lockstep, and fails at the first difference. */
final class Comparison {
  private final Side redis;
  private final Side millrace;

  Comparison(Side redis, Side millrace) {
    this.redis = redis;
    this.millrace = millrace;
  }

  /** Returns false if the step cannot be compared in the present state, and so was not run. */
  boolean run(Step step) throws IOException {
    int client = freeClientFrom(step.client());
    Command command = step.command();
    if (client < 0 || (redis.client(client).mayTrack() && isMalformedRead(command))) {
      return false;
    }
    if (command.is("xreadgroup", "xclaim", "xautoclaim")) {
      awaitNextMillisecond();
    }
    if (redis.client(client).isInTransaction()) {
      if (needsOtherCommandsAround(command) || garblesExec(command)) {
        return false;
      }
      run(client, command);
      return true;
    }
    if (isByLex(command)
        && hasMixedScores(client, command.word(command.is("zrangestore") ? 2 : 1))) {
      return false;
    }
    if (sortsByPattern(command) && isHashTable(client, command.word(1))) {
      return false;
    }
    if (Payloads.restoreReal(this, client, command)) {
      return true;
    }
    Replies replies = run(client, command);
    if (Payloads.isDump(command)) {
      Payloads.swap(this, client, command, replies);
    } else if (RandomPicks.covers(command)) {
      RandomPicks.check(this, client, command, replies);
    } else if (Scans.covers(command)) {
      Scans.check(redis.client(client), millrace.client(client), command, replies);
    }
    return true;
  }

  Replies run(int client, Command command) throws IOException {
    return run(client, command, command);
  }

  Replies run(int client, Command forRedis, Command forMillrace) throws IOException {
    List<Output> expected = redis.run(client, forRedis);
    List<Output> actual = millrace.run(client, forMillrace);
    for (int i = 0; i < expected.size(); i++) {
      // If Redis is held up, it broadcasts one invalidation for both a deadline and its lapse.
      if (!Equivalence.holds(expected.get(i), actual.get(i))
          && !(Step.isLapse(forRedis)
              && Equivalence.holds(expected.get(i), actual.get(i).withEachInvalidationOnce()))) {
        String what = i < Scenario.CLIENTS ? "what client " + i + " got" : "notifications";
        throw difference(what + " after " + forMillrace, expected.get(i), actual.get(i));
      }
    }
    return new Replies(expected.get(client).reply(), actual.get(client).reply());
  }

  static AssertionError difference(String what, Object expected, Object actual) {
    return new AssertionError(
        "Difference in %s\n  Redis:    %s\n  Millrace: %s".formatted(what, expected, actual));
  }

  /** A blocked client hands its step to the next one. Returns -1 if all are blocked. */
  private int freeClientFrom(int first) {
    for (int i = first; i < first + Scenario.CLIENTS; i++) {
      if (!redis.client(i % Scenario.CLIENTS).isBlocked()) {
        return i % Scenario.CLIENTS;
      }
    }
    return -1;
  }

  /** CLAIM orders entries by their delivery times, which must not tie on one server alone. */
  private static void awaitNextMillisecond() {
    for (long now = System.currentTimeMillis(); System.currentTimeMillis() == now; ) {
      Thread.onSpinWait();
    }
  }

  private static boolean needsOtherCommandsAround(Command command) {
    return command.is("spop")
        || isByLex(command)
        || sortsByPattern(command)
        || Step.isLapse(command);
  }

  /** In EXEC's reply, Redis has no item for a failed AUTH, and one for each of several channels. */
  private static boolean garblesExec(Command command) {
    return command.is("auth") || (Client.changesSubscriptions(command) && command.size() != 2);
  }

  /** Both refuse it, but only Millrace goes on to track the keys that it seems to name. */
  private static boolean isMalformedRead(Command command) {
    if (!command.is("xread")) {
      return false;
    }
    int at = 1;
    while (at < command.size() && command.word(at).matches("(?i)count|block")) {
      at += 2;
    }
    return at >= command.size()
        || !command.word(at).equalsIgnoreCase("streams")
        || (command.size() - at) % 2 == 0;
  }

  private static boolean sortsByPattern(Command command) {
    return command.is("sort", "sort_ro") && command.has("BY");
  }

  /** Redis looks up the weights of such a key's members, and breaks ties, in no fixed order. */
  private boolean isHashTable(int client, String key) throws IOException {
    return run(client, Command.of("TYPE", key)).redis().text().matches("z?set");
  }

  static boolean isByLex(Command command) {
    return command.name().matches("z.*lex.*") || command.has("BYLEX");
  }

  /** Redis specifies ranges by name only for a sorted set whose scores are all the same. */
  private boolean hasMixedScores(int client, String key) throws IOException {
    Frame lowest = run(client, Command.of("ZRANGE", key, "0", "0", "WITHSCORES")).redis();
    Frame highest = run(client, Command.of("ZRANGE", key, "-1", "-1", "WITHSCORES")).redis();
    return !lastLeaf(lowest).equals(lastLeaf(highest));
  }

  private static Frame lastLeaf(Frame frame) {
    return frame.items().isEmpty() ? frame : lastLeaf(frame.item(frame.items().size() - 1));
  }
}
