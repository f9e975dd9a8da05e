package dev.millrace.client.cli;

import static dev.millrace.client.cli.OptionValues.duration;
import static dev.millrace.client.cli.OptionValues.integer;
import static dev.millrace.client.cli.OptionValues.positiveDuration;

import dev.millrace.client.JobOptions;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;

/**
 * The options of a job, as flags of {@code add} and as fields of a JSON line. They are checked here
 * as the broker would check them, so that a file is refused before any of it is added.
 */
enum JobOption {
  ID("ID", "An id that the queue knows adds nothing."),
  REPLACE("", "With --id: take the place of the job with that id, unless it is running."),
  NAME("NAME", "A label for workers and listings."),
  PRIORITY("N", "Lower goes first. The default is 0."),
  LIFO("", "Go before the waiting jobs of the same priority."),
  DELAY("DURATION", "Hold the job back for this long."),
  AT("TIME", "Hold the job back until, say, 2030-01-31T09:00+01:00."),
  ATTEMPTS("N", "How often it is tried. The default is the queue's, or 1."),
  BACKOFF("DURATION", "The pause after each failed attempt."),
  EXPONENTIAL_BACKOFF("DURATION", "A pause that doubles after each failed attempt."),
  MAX_BACKOFF("DURATION", "The longest pause."),
  JITTER("PERCENT", "Shorten each pause by a random share of up to this much."),
  TIMEOUT("DURATION", "Fail an attempt that runs longer; none lifts the queue's default."),
  GROUP("KEY", "Run in order with the other jobs of this key."),
  DEDUP("KEY", "Add nothing while an unfinished job has this key."),
  THROTTLE("DURATION", "With --dedup: add nothing for this long after an add."),
  DEBOUNCE("DURATION", "With --dedup: wait this long, and replace a job that has not started.");

  private static final int MAX_PRIORITY = 2_097_151;
  private static final List<List<JobOption>> EXCLUSIVE =
      List.of(
          List.of(DELAY, AT, DEBOUNCE),
          List.of(THROTTLE, DEBOUNCE),
          List.of(BACKOFF, EXPONENTIAL_BACKOFF),
          List.of(LIFO, GROUP));

  private final String label;
  private final String description;

  JobOption(String label, String description) {
    this.label = label;
    this.description = description;
  }

  /** Throws an {@link IllegalArgumentException} that names the faulty option. */
  static JobOptions read(Map<JobOption, String> given) {
    for (List<JobOption> rivals : EXCLUSIVE) {
      List<JobOption> present = rivals.stream().filter(given::containsKey).toList();
      if (present.size() > 1) {
        throw new IllegalArgumentException(present.get(0) + " cannot go with " + present.get(1));
      }
    }
    JobOptions options = JobOptions.defaults();
    for (JobOption option : values()) {
      String value = given.get(option);
      try {
        options = value == null ? options : option.apply(options, value, given);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(option + ": " + e.getMessage(), e);
      }
    }
    return options;
  }

  OptionSpec flag() {
    OptionSpec.Builder flag = OptionSpec.builder("--" + this).description(description);
    return (isSwitch() ? flag.type(boolean.class) : flag.type(String.class).paramLabel(label))
        .build();
  }

  /** Whether it is only on or off. */
  boolean isSwitch() {
    return label.isEmpty();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private JobOptions apply(JobOptions options, String value, Map<JobOption, String> given) {
    if (value.isEmpty() && this != NAME) {
      throw new IllegalArgumentException("it is empty");
    }
    return switch (this) {
      case ID -> options.id(isOn(given.get(REPLACE)) ? value : ownId(value));
      case REPLACE -> isOn(value) ? options.replace(replacedId(given)) : options;
      case NAME -> options.name(value);
      case PRIORITY -> options.priority(integer(value, -MAX_PRIORITY, MAX_PRIORITY));
      case LIFO -> isOn(value) ? options.lifo() : options;
      case DELAY -> options.delay(duration(value));
      case AT -> options.at(OptionValues.time(value));
      case ATTEMPTS -> options.attempts(integer(value, 1, Integer.MAX_VALUE));
      case BACKOFF -> options.fixedBackoff(duration(value));
      case EXPONENTIAL_BACKOFF -> options.exponentialBackoff(duration(value));
      case MAX_BACKOFF -> options.maxBackoff(positiveDuration(value));
      case JITTER -> options.jitterPercent(integer(value, 0, 100));
      case TIMEOUT ->
          value.equalsIgnoreCase("none")
              ? options.noTimeout()
              : options.timeout(positiveDuration(value));
      case GROUP -> options.group(value);
      case DEDUP -> options.deduplicate(value);
      case THROTTLE -> options.throttle(dedupKey(given), positiveDuration(value));
      case DEBOUNCE -> options.debounce(dedupKey(given), positiveDuration(value));
    };
  }

  private static boolean isOn(@Nullable String value) {
    return value != null && OptionValues.oneOf(new Boolean[] {true, false}, value);
  }

  private static String replacedId(Map<JobOption, String> given) {
    String id = given.get(ID);
    if (id == null) {
      throw new IllegalArgumentException("it needs the id of the job to replace");
    }
    return id;
  }

  private static String ownId(String id) {
    if (id.matches("@\\d+")) {
      throw new IllegalArgumentException("@ followed by digits is kept for the broker's own ids");
    }
    return id;
  }

  private static String dedupKey(Map<JobOption, String> given) {
    String key = given.get(DEDUP);
    if (key == null) {
      throw new IllegalArgumentException("it needs a key from dedup");
    }
    return key;
  }
}
