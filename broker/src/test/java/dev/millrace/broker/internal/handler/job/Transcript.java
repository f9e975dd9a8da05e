package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs commands against a {@link TestBroker} and checks their replies. {@code <name>} in a reply
 * stands for a token, which later commands may use under that name. {@code ...} in a reply matches
 * anything, and quotes in a command hold spaces.
 */
final class Transcript implements AutoCloseable {
  static final long START_MILLIS = TestBroker.START.toEpochMilli();

  private static final Pattern WORD = Pattern.compile("([\"'])(.*?)\\1|\\S+");
  private static final Pattern WILDCARD = Pattern.compile("<\\w+>|\\.\\.\\.");

  final TestBroker broker;
  private final Map<String, String> tokens = new HashMap<>();

  Transcript() {
    this(new TestBroker());
  }

  Transcript(TestBroker broker) {
    this.broker = broker;
  }

  /**
   * Each line is {@code COMMAND => reply}, a bare command that must succeed, or {@code +millis}.
   */
  void expect(String script) {
    for (String line : script.lines().map(String::strip).filter(text -> !text.isEmpty()).toList()) {
      String[] sides = line.split(" => ", 2);
      if (line.startsWith("+")) {
        broker.advance(Duration.ofMillis(Long.parseLong(line)));
      } else if (sides.length == 1) {
        assertThat(run(line)).as(line).doesNotStartWith("-");
      } else {
        check(sides[0], run(sides[0]), sides[1]);
      }
    }
  }

  String run(String line) {
    List<String> words =
        WORD.matcher(line)
            .results()
            .map(
                word ->
                    word.group(2) != null
                        ? word.group(2)
                        : tokens.getOrDefault(word.group(), word.group()))
            .toList();
    try {
      return broker.call(words.get(0), words.subList(1, words.size()).toArray()).toString();
    } catch (BrokerException e) {
      return "-" + e.getMessage();
    }
  }

  /** The ids of the jobs that a take with these options gives. Their tokens are named by id. */
  String take(String queueAndOptions) {
    List<String> ids = new ArrayList<>();
    for (Reply job : broker.call("JOB.TAKE", (Object[]) queueAndOptions.split(" ")).asList()) {
      String id = job.asList().get(0).asString();
      tokens.put("<" + id + ">", job.asList().get(1).asString());
      ids.add(id);
    }
    return String.join(" ", ids);
  }

  void check(String what, String actual, String expected) {
    StringBuilder pattern = new StringBuilder();
    List<String> names = new ArrayList<>();
    int end = 0;
    for (Matcher wildcard = WILDCARD.matcher(expected); wildcard.find(); end = wildcard.end()) {
      pattern.append(Pattern.quote(expected.substring(end, wildcard.start())));
      if (wildcard.group().startsWith("<")) {
        names.add(wildcard.group());
        pattern.append("(\\d+)");
      } else {
        pattern.append(".*");
      }
    }
    Matcher reply =
        Pattern.compile(pattern + Pattern.quote(expected.substring(end))).matcher(actual);
    assertThat(reply.matches()).as("%s%ngave     %s%nexpected %s", what, actual, expected).isTrue();
    for (int i = 0; i < names.size(); i++) {
      tokens.put(names.get(i), reply.group(i + 1));
    }
  }

  @Override
  public void close() {
    broker.close();
  }
}
