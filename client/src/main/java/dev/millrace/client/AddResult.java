package dev.millrace.client;

import dev.millrace.client.transport.Response;
import java.util.Locale;

/**
 * What came of adding one job.
 *
 * @param id of the new job, or of the one that stood in its way
 */
public record AddResult(String id, Status status) {
  /** Whether the job was stored, and if not, why. */
  public enum Status {
    ADDED,
    /** It took the place of a job with its id. */
    REPLACED,
    /** Nothing was added, since the queue knows the id. */
    EXISTS,
    /** Nothing was added, since another job has the deduplication key. */
    DEDUPLICATED,
    /** Nothing was added, since the throttle's period still runs. */
    THROTTLED,
    /** Nothing was replaced, since the job with this id is running. */
    ACTIVE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether the queue now has the job that was given, as a new one or as a replacement. */
  public boolean added() {
    return status == Status.ADDED || status == Status.REPLACED;
  }

  /** Reads one job's part of a reply to {@code WITHSTATUS}. */
  static AddResult of(Response reply) {
    String status = reply.item(1).text().toUpperCase(Locale.ROOT);
    return new AddResult(reply.item(0).text(), Status.valueOf(status));
  }
}
