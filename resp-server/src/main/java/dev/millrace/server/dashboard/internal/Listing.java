package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;

import dev.millrace.broker.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A page of a list of jobs that has several parts, such as the states of a queue.
 *
 * @param next where the next page begins, as a part's name and a position in it, or null at the end
 */
record Listing(List<Map<String, Reply>> jobs, @Nullable String next) {
  private static final Pattern CURSOR = Pattern.compile("([a-z,-]+):(\\d{1,18})");

  record Part(String name, Reader reader) {}

  interface Reader {
    /** Does a bounded amount of work, so it may give fewer jobs than are wanted, or none. */
    Step read(long position, int wanted);
  }

  /** What one read has found. Its next position is 0 at the end of the part. */
  record Step(List<Map<String, Reply>> jobs, long next) {
    /** Takes the {@code [next offset, rows]} of a job command. */
    static Step of(Reply page, Function<Reply, Map<String, Reply>> describe) {
      List<Reply> both = page.asList();
      return new Step(both.get(1).asList().stream().map(describe).toList(), both.get(0).asLong());
    }
  }

  /**
   * Reads on from a cursor, which is empty for the first page, until the page is full or it is told
   * to stop. It looks beyond a full page, so as not to offer a next one that is empty.
   */
  static Listing read(List<Part> parts, String cursor, int wanted, BooleanSupplier mayGoOn) {
    int part = 0;
    long position = 0;
    if (!cursor.isEmpty()) {
      Matcher place = CURSOR.matcher(cursor);
      part = place.matches() ? parts.stream().map(Part::name).toList().indexOf(place.group(1)) : -1;
      if (part < 0) {
        throw new HttpError(BAD_REQUEST, "The address names no page of this list.");
      }
      position = Long.parseLong(place.group(2));
    }
    List<Map<String, Reply>> jobs = new ArrayList<>();
    do {
      int room = wanted - jobs.size();
      Step step = parts.get(part).reader().read(position, Math.max(1, room));
      if (room <= 0 && !step.jobs().isEmpty()) {
        break;
      }
      jobs.addAll(step.jobs());
      position = step.next();
      part += position == 0 ? 1 : 0;
    } while (part < parts.size() && mayGoOn.getAsBoolean());
    return new Listing(jobs, part < parts.size() ? parts.get(part).name() + ":" + position : null);
  }

  Map<String, Object> toMap() {
    return Map.of("jobs", jobs, "next", next == null ? new Reply.Nil() : next);
  }
}
