package dev.millrace.server.junit;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Asserts on the jobs that were added to one queue. A failure shows what was added instead. */
final class EnqueuedJobs {
  private static final int MAX_SHOWN = 20;
  private static final int MAX_LINE_CHARS = 500;

  private final String queue;
  private final List<EnqueuedJob> ofEveryQueue;

  EnqueuedJobs(String queue, List<EnqueuedJob> ofEveryQueue) {
    this.queue = queue;
    this.ofEveryQueue = ofEveryQueue;
  }

  List<EnqueuedJob> all() {
    return ofEveryQueue.stream().filter(job -> job.queue().equals(queue)).toList();
  }

  EnqueuedJob requireOne(Predicate<EnqueuedJob> condition, String which) {
    List<EnqueuedJob> all = all();
    List<EnqueuedJob> matches = all.stream().filter(condition).toList();
    if (matches.size() == 1) {
      return matches.get(0);
    }
    String expected = "Expected one job in \"" + queue + "\" " + which + ", but ";
    if (all.isEmpty()) {
      throw new AssertionError(expected + "no job was added to it." + otherQueues());
    }
    throw new AssertionError(
        matches.isEmpty()
            ? expected + "found none among:" + list(all)
            : expected + "found " + matches.size() + ":" + list(matches));
  }

  void requireNone(Predicate<EnqueuedJob> condition, String which) {
    List<EnqueuedJob> matches = all().stream().filter(condition).toList();
    if (!matches.isEmpty()) {
      throw new AssertionError(
          "Expected no job in \"%s\"%s, but found %d:%s"
              .formatted(queue, which, matches.size(), list(matches)));
    }
  }

  /** These show a misspelt name. */
  private String otherQueues() {
    if (ofEveryQueue.isEmpty()) {
      return "";
    }
    return ofEveryQueue.stream()
        .collect(groupingBy(EnqueuedJob::queue, TreeMap::new, counting()))
        .entrySet()
        .stream()
        .limit(MAX_SHOWN)
        .map(count -> count.getValue() + " to \"" + count.getKey() + "\"")
        .collect(joining(", ", " Added elsewhere: ", "."));
  }

  private static String list(List<EnqueuedJob> jobs) {
    String lines =
        jobs.stream()
            .limit(MAX_SHOWN)
            .map(job -> "\n  " + abridge(job.toString()))
            .collect(joining());
    return jobs.size() > MAX_SHOWN
        ? lines + "\n  and " + (jobs.size() - MAX_SHOWN) + " more"
        : lines;
  }

  private static String abridge(String line) {
    return line.length() > MAX_LINE_CHARS ? line.substring(0, MAX_LINE_CHARS) + "..." : line;
  }
}
