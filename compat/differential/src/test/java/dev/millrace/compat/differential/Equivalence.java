package dev.millrace.compat.differential;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;

/**
 * Says whether Millrace's output is as good as Redis's. They must be equal byte for byte, except in
 * what Redis leaves unspecified: hash-table order, clock readings, random picks and paging. {@link
 * RandomPicks} and {@link Scans} check the contents of the last two.
 */
final class Equivalence {
  /** Far below the hour that separates any two generated times to live. */
  private static final Duration CLOCK_SLACK = Duration.ofMinutes(2);

  /** Relative times to live end within this; generated absolute ones lie far beyond it. */
  private static final Duration NEAR_FUTURE = Duration.ofDays(30);

  private Equivalence() {}

  static boolean holds(Output redis, Output millrace) {
    Frame reply = redis.reply();
    return redis.blocked() == millrace.blocked()
        && pairwise(
            inFixedOrder(redis),
            inFixedOrder(millrace),
            (expected, actual) ->
                expected.equals(actual)
                    || (expected.equals(reply) && replies(redis, expected, actual)));
  }

  private static boolean replies(Output output, Frame expected, Frame actual) {
    List<Command> queued = output.queued();
    if (queued.isEmpty()) {
      return holds(output.command(), expected, actual);
    }
    return expected.items().size() == queued.size()
        && sameShape(expected, actual)
        && IntStream.range(0, queued.size())
            .allMatch(i -> holds(queued.get(i), expected.item(i), actual.item(i)));
  }

  static boolean holds(Command command, Frame expected, Frame actual) {
    if (expected.equals(actual)) {
      return true;
    }
    if (expected.type() != actual.type() || expected.isError() || expected.type() == '_') {
      return false;
    }
    if (RandomPicks.covers(command) || Payloads.isDump(command)) {
      return sameShape(expected, actual);
    }
    if (Scans.covers(command)) {
      return sameShape(expected, actual) && expected.isAggregate();
    }
    return switch (command.name()) {
      case "keys", "smembers", "sinter", "sunion", "sdiff", "hkeys", "hvals" ->
          sameInAnyOrder(expected, actual, 1);
      case "hgetall" -> sameInAnyOrder(expected, actual, 2);
      case "pubsub" ->
          (command.has("channels") || command.has("shardchannels"))
              && sameInAnyOrder(expected, actual, 1);
      case "ttl", "httl" -> closeReadings(expected, actual, 1000, Long.MAX_VALUE);
      case "pttl", "hpttl" -> closeReadings(expected, actual, 1, Long.MAX_VALUE);
      case "expiretime", "hexpiretime" -> closeReadings(expected, actual, 1000, nearMillis());
      case "pexpiretime", "hpexpiretime" -> closeReadings(expected, actual, 1, nearMillis());
      case "time" ->
          sameShape(expected, actual)
              && closeReadings(expected.item(0), actual.item(0), 1000, nearMillis())
              && actual.item(1).text().matches("\\d{1,6}");
      case "xinfo", "xpending", "xreadgroup" -> sameButForDeliveryTimes(expected, actual);
      default -> false;
    };
  }

  /** Stream replies hold clock readings in named fields, and next to last in a pending entry. */
  private static boolean sameButForDeliveryTimes(Frame expected, Frame actual) {
    if (!expected.isAggregate() || !sameShape(expected, actual)) {
      return expected.equals(actual);
    }
    int size = expected.items().size();
    for (int i = 0; i < size; i++) {
      if (i > 0 && expected.item(i - 1).text().startsWith("radix-tree-")) {
        continue; // These describe Redis's own storage.
      }
      Frame left = expected.item(i);
      Frame right = actual.item(i);
      boolean isReading =
          (i > 0 && expected.item(i - 1).text().matches("idle|inactive|(seen|active)-time"))
              || (i == size - 2 && expected.item(0).text().matches("\\d+-\\d+"));
      boolean holds =
          (isReading && left.type() == ':' && left.number() >= 0)
              ? right.type() == ':' && right.number() >= 0 && withinSlack(left, right, 1)
              : sameButForDeliveryTimes(left, right);
      if (!holds) {
        return false;
      }
    }
    return true;
  }

  private static boolean sameShape(Frame expected, Frame actual) {
    return expected.type() == actual.type() && expected.items().size() == actual.items().size();
  }

  private static boolean sameInAnyOrder(Frame expected, Frame actual, int groupSize) {
    return expected.isAggregate()
        && tally(expected.groups(groupSize)).equals(tally(actual.groups(groupSize)));
  }

  private static Map<List<Frame>, Long> tally(List<List<Frame>> groups) {
    return groups.stream().collect(groupingBy(group -> group, counting()));
  }

  private static long nearMillis() {
    return System.currentTimeMillis() + NEAR_FUTURE.toMillis();
  }

  /** Readings from {@code exactFromMillis} on, and the negative status codes, must be equal. */
  private static boolean closeReadings(
      Frame expected, Frame actual, long unitMillis, long exactFromMillis) {
    if (expected.isAggregate()) {
      return pairwise(
          expected.items(),
          actual.items(),
          (left, right) ->
              left.equals(right) || closeReadings(left, right, unitMillis, exactFromMillis));
    }
    return expected.type() == actual.type()
        && expected.type() != '+'
        && expected.number() > 0
        && expected.number() <= exactFromMillis / unitMillis
        && withinSlack(expected, actual, unitMillis);
  }

  private static boolean withinSlack(Frame expected, Frame actual, long unitMillis) {
    return Math.abs(expected.number() - actual.number()) <= CLOCK_SLACK.toMillis() / unitMillis;
  }

  /** Sorts the pushes that Redis sends while it walks a hash table. */
  private static List<Frame> inFixedOrder(Output output) {
    List<Frame> frames = new ArrayList<>(output.frames());
    if (Client.changesSubscriptions(output.command()) && output.command().size() == 1) {
      sortNames(frames);
    }
    int start = 0;
    for (int end = 1; end <= frames.size(); end++) {
      if (end == frames.size() || !sameMessageByPattern(frames.get(start), frames.get(end))) {
        frames.subList(start, end).sort(Comparator.comparing(Frame::toString));
        start = end;
      }
    }
    return frames;
  }

  /** Leaving all channels names them in any order, while the counts go down in turn. */
  private static void sortNames(List<Frame> frames) {
    List<Integer> farewells =
        IntStream.range(0, frames.size())
            .boxed()
            .filter(i -> frames.get(i).isAggregate())
            .filter(i -> frames.get(i).item(0).text().endsWith("unsubscribe"))
            .toList();
    List<Frame> names =
        farewells.stream()
            .map(i -> frames.get(i).item(1))
            .sorted(Comparator.comparing(Frame::text))
            .toList();
    for (int i = 0; i < farewells.size(); i++) {
      Frame frame = frames.get(farewells.get(i));
      List<Frame> items = new ArrayList<>(frame.items());
      items.set(1, names.get(i));
      frames.set(farewells.get(i), frame.withItems(items));
    }
  }

  private static boolean sameMessageByPattern(Frame first, Frame second) {
    return isPatternMessage(first)
        && isPatternMessage(second)
        && first.items().subList(2, 4).equals(second.items().subList(2, 4));
  }

  private static boolean isPatternMessage(Frame frame) {
    return frame.items().size() == 4 && frame.item(0).text().equals("pmessage");
  }

  private static <T> boolean pairwise(List<T> left, List<T> right, BiPredicate<T, T> test) {
    return left.size() == right.size()
        && IntStream.range(0, left.size()).allMatch(i -> test.test(left.get(i), right.get(i)));
  }
}
