package dev.millrace.server.junit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.jobs.JobState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** A job queue as text: its counts, then a line for each job and each schedule. */
final class QueueDump {
  private static final List<String> JOB_FACTS =
      List.of("name", "group", "priority", "due-at", "failures", "headers", "error", "result");
  private static final List<String> SCHEDULE_FACTS = List.of("every", "cron", "tz", "next");

  private QueueDump() {}

  static Stream<String> lines(Commands database, byte[] key) {
    List<String> lines = new ArrayList<>();
    try {
      DatabaseDump.pairs(database.call("QUEUE.COUNTS", key)).forEach(lines::add);
    } catch (BrokerException e) {
      if (e.code().equals("SHARDED")) {
        return Stream.of("sharded");
      }
      throw e;
    }
    for (JobState state : JobState.values()) {
      pages(offset -> database.call("JOB.LIST", key, state.label(), "FROM", offset))
          .forEach(job -> lines.add("job " + job(job)));
    }
    pages(offset -> database.call("SCHEDULE.LIST", key, "FROM", offset))
        .forEach(schedule -> lines.add("schedule " + schedule(schedule)));
    return lines.stream();
  }

  static String line(byte[] id, List<String> facts, byte[] payload) {
    String between = facts.isEmpty() ? " " : " (" + String.join(", ", facts) + ") ";
    return DatabaseDump.word(id) + between + Payloads.show(payload);
  }

  static String headers(Reply map) {
    return DatabaseDump.pairs(map).collect(joining(", ", "{", "}"));
  }

  private static String job(Map<String, Reply> job) {
    List<String> facts = new ArrayList<>(List.of(field(job, "state").asString()));
    facts.addAll(facts(job, JOB_FACTS));
    return line(field(job, "id").asBytes(), facts, field(job, "payload").asBytes());
  }

  private static String schedule(Map<String, Reply> schedule) {
    return line(
        field(schedule, "name").asBytes(),
        facts(schedule, SCHEDULE_FACTS),
        field(field(schedule, "job").asMap(), "payload").asBytes());
  }

  /** Leaves out those that are absent, empty or zero. */
  private static List<String> facts(Map<String, Reply> fields, List<String> names) {
    List<String> facts = new ArrayList<>();
    for (String name : names) {
      Reply value = fields.get(name);
      boolean isBlank =
          value == null
              || (value instanceof Reply.Bulk bulk && bulk.bytes().length == 0)
              || (value instanceof Reply.Whole number && number.value() == 0);
      if (!isBlank) {
        facts.add(name + ": " + show(name, requireNonNull(value)));
      }
    }
    return facts;
  }

  private static String show(String name, Reply value) {
    return switch (name) {
      case "due-at", "next" -> Instant.ofEpochMilli(value.asLong()).toString();
      case "every" -> DatabaseDump.duration(value.asLong());
      case "headers" -> headers(value);
      case "result" -> Payloads.show(value.asBytes());
      default -> DatabaseDump.word(value);
    };
  }

  private static Reply field(Map<String, Reply> fields, String name) {
    return requireNonNull(fields.get(name));
  }

  private static List<Map<String, Reply>> pages(LongFunction<Reply> pageAt) {
    List<Map<String, Reply>> items = new ArrayList<>();
    long offset = 0;
    do {
      List<Reply> page = pageAt.apply(offset).asList();
      offset = page.get(0).asLong();
      page.get(1).asList().forEach(item -> items.add(item.asMap()));
    } while (offset != 0);
    return items;
  }
}
