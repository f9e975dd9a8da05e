package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.server.dashboard.internal.JobSource.Address;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Lists and searches jobs, and describes one. */
final class JobData {
  /** The longest error that {@code millrace-jobs work} stores fits in this many bytes. */
  static final int REPORT_BYTES = 32 * 1024;

  private static final int JOBS_PER_PAGE = 50;
  private static final int HALTS_PER_STEP = 1000;
  private static final int HALTS_SEARCHED = 20_000;
  private static final int MAX_CHARACTER_BYTES = 4;
  private static final Set<String> UNLISTED = Set.of("result", "progress", "headers", "options");

  private JobData() {}

  /**
   * A page of one state or of all, or as much of it as a search finds in its time. A job whose id
   * is the text comes first, since that is found without a search.
   */
  static Object list(UserConnection caller, Request request) {
    caller.showDetail(REPORT_BYTES);
    JobSource source = JobSource.of(caller, request);
    byte[] queue = request.bytes("queue");
    byte[] text = request.bytes("text");
    List<JobState> states =
        Stream.of(JobState.values()).filter(state -> isAskedFor(request, state.label())).toList();
    List<Listing.Part> parts =
        states.stream().flatMap(state -> source.jobs(queue, state, text).stream()).toList();
    if (parts.isEmpty()) {
      throw new HttpError(BAD_REQUEST, "This queue has no such state.");
    }
    List<Map<String, Reply>> jobs = new ArrayList<>();
    if (text.length > 0 && !request.has("from")) {
      Map<String, Reply> job = source.find(new Address(queue, text)).get();
      if (!job.isEmpty() && isAskedFor(request, requireNonNull(job.get("state")).asString())) {
        jobs.add(job);
      }
    }
    Listing page =
        Listing.read(parts, request.text("from", ""), JOBS_PER_PAGE, caller::hasTimeLeft);
    page.jobs().stream()
        .filter(job -> !new Reply.Bulk(text).equals(job.get("id")))
        .forEach(jobs::add);
    return new Listing(jobs.stream().map(JobData::summaryOf).toList(), page.next()).toMap();
  }

  /** A job with its log and history, and what in its queue may hold it back. */
  static Object one(UserConnection caller, Request request) {
    JobSource source = JobSource.of(caller, request);
    Address address = Address.of(request);
    Reply log = source.log(address);
    caller.showDetail();
    Map<String, Reply> job = source.find(address).get();
    // The names of headers are bytes, which the names of JSON's fields cannot be.
    if (job.get("headers") instanceof Reply.Pairs headers) {
      job.put("headers", new Reply.Array(headers.keysAndValues()));
    }
    Map<String, Reply> info = Queues.infoOf(caller, request);
    boolean hasHalts = info.getOrDefault("halted-groups", new Reply.Whole(0)).asLong() > 0;
    return Map.of(
        "job",
        job.isEmpty() ? new Reply.Nil() : job,
        "log",
        log,
        "history",
        source.history(address),
        "paused",
        info.getOrDefault("paused", new Reply.Nil()),
        "halt",
        hasHalts ? haltOf(caller, address, job) : new Reply.Nil());
  }

  /** One page of a field of any size, or of the log. It ends with a whole character. */
  static Object field(UserConnection caller, Request request) {
    int from = (int) Math.min(request.offset("from"), Integer.MAX_VALUE / 2);
    int limit = from + UserConnection.DETAILED_BYTES;
    // The margin keeps the note that ends an abridged value out of this page.
    caller.showDetail(limit + 2 * MAX_CHARACTER_BYTES);
    byte[] value = valueOf(JobSource.of(caller, request), request);
    int end = value.length > limit ? Bytes.characterStart(value, from, limit) : value.length;
    return Map.of(
        "text",
        Arrays.copyOfRange(value, Math.min(from, end), end),
        "end",
        end,
        "more",
        end < value.length);
  }

  /**
   * What a list shows of a job. The error of {@code millrace-jobs work} stays whole, because it is
   * JSON whose end has the reason.
   */
  static Map<String, Reply> summaryOf(Map<String, Reply> job) {
    Map<String, Reply> summary = new HashMap<>(job);
    summary.keySet().removeAll(UNLISTED);
    summary.computeIfPresent("payload", (unused, payload) -> excerptOf(payload));
    summary.computeIfPresent(
        "error",
        (unused, error) -> error.asString().startsWith("{\"host\":") ? error : excerptOf(error));
    return summary;
  }

  private static Reply excerptOf(Reply value) {
    byte[] bytes = value.asBytes();
    return new Reply.Bulk(
        Arrays.copyOf(bytes, Math.min(bytes.length, UserConnection.LISTED_BYTES)));
  }

  private static boolean isAskedFor(Request request, String state) {
    return request.text("state", state).equals(state);
  }

  /**
   * The halt that the job causes or waits behind: nil if there is none, and "unknown" if the search
   * stops early. A job that has been trimmed is known only by its own halt.
   */
  private static Object haltOf(UserConnection caller, Address address, Map<String, Reply> job) {
    if (!job.isEmpty() && !job.containsKey("group")) {
      return new Reply.Nil();
    }
    boolean mayHalt = job.isEmpty() || requireNonNull(job.get("state")).asString().equals("failed");
    String field = mayHalt ? "id" : "group";
    Reply wanted = mayHalt ? new Reply.Bulk(address.id()) : job.get("group");
    for (int from = 0; from < HALTS_SEARCHED; from += HALTS_PER_STEP) {
      Reply page =
          caller
              .send("QUEUE.HALTED", address.queue(), "FROM", from, "COUNT", HALTS_PER_STEP)
              .orNil();
      if (page.isNil()) {
        return page;
      }
      for (Reply halt : page.asList().get(1).asList()) {
        if (Objects.equals(halt.asMap().get(field), wanted)) {
          return halt;
        }
      }
      if (page.asList().get(0).asLong() == 0) {
        return new Reply.Nil();
      }
    }
    return "unknown";
  }

  private static byte[] valueOf(JobSource source, Request request) {
    String field = request.text("field", "payload");
    if (field.equals("log") && source.log(Address.of(request)) instanceof Reply.Array lines) {
      ByteArrayOutputStream log = new ByteArrayOutputStream();
      for (Reply line : lines.asList()) {
        log.writeBytes(line.asBytes());
        log.write('\n');
      }
      return log.toByteArray();
    }
    if (source.find(Address.of(request)).get().get(field) instanceof Reply.Bulk value) {
      return value.asBytes();
    }
    throw new HttpError(BAD_REQUEST, "The job is gone, or has no such field.");
  }
}
