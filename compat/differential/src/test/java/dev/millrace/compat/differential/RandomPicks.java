package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Checks the commands that pick at random: all that they pick must exist, and be distinct. */
final class RandomPicks {
  private RandomPicks() {}

  static boolean covers(Command command) {
    return command.is("randomkey", "spop", "srandmember", "hrandfield", "zrandmember");
  }

  static void check(Comparison comparison, int client, Command command, Replies replies)
      throws IOException {
    if (replies.redis().equals(replies.millrace())) {
      return;
    }
    if (command.is("spop")) {
      realign(comparison, client, command.word(1), replies);
      return;
    }
    int width = command.size() == 4 ? 2 : 1;
    Frame whole = comparison.run(client, listingOf(command, width == 2)).redis();
    List<List<Frame>> picked = entries(replies.millrace(), width);
    assertThat(picked).as("picks of %s", command).isSubsetOf(entries(whole, width));
    assertThat(replies.millrace().items().stream().map(Frame::type).distinct().toList())
        .as("types in the reply to %s", command)
        .isEqualTo(replies.redis().items().stream().map(Frame::type).distinct().toList());
    if (!command.word(2).startsWith("-")) {
      assertThat(picked).as("picks of %s", command).doesNotHaveDuplicates();
    }
  }

  private static Command listingOf(Command command, boolean withValues) {
    String key = command.word(1);
    return switch (command.name()) {
      case "randomkey" -> Command.of("KEYS", "*");
      case "srandmember" -> Command.of("SMEMBERS", key);
      case "hrandfield" -> Command.of(withValues ? "HGETALL" : "HKEYS", key);
      default ->
          Command.of("ZRANGE", key, "0", "-1").plus(withValues ? List.of("WITHSCORES") : List.of());
    };
  }

  /** Each server takes back what it popped, and then both give up what Redis popped. */
  private static void realign(Comparison comparison, int client, String key, Replies popped)
      throws IOException {
    List<String> byRedis = leaves(popped.redis()).map(Frame::text).toList();
    List<String> byMillrace = leaves(popped.millrace()).map(Frame::text).toList();
    if (byMillrace.containsAll(byRedis)) {
      return;
    }
    Command restore = Command.of("SADD", key);
    comparison.run(client, restore.plus(byRedis), restore.plus(byMillrace));
    comparison.run(client, Command.of("SMEMBERS", key));
    comparison.run(client, Command.of("SREM", key).plus(byRedis));
  }

  private static List<List<Frame>> entries(Frame frame, int width) {
    return frame.withItems(leaves(frame).toList()).groups(width);
  }

  private static Stream<Frame> leaves(Frame frame) {
    return frame.isAggregate()
        ? frame.items().stream().flatMap(RandomPicks::leaves)
        : Stream.of(frame);
  }
}
