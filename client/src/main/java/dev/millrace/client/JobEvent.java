package dev.millrace.client;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.transport.Response;
import java.time.Instant;
import java.util.Optional;

/** One entry of a queue's event log. */
public final class JobEvent {
  /** What happened; {@code docs/job-commands.md} gives the detail of each. */
  public enum Type {
    ADDED,
    DEDUPLICATED,
    WAITING,
    DELAYED,
    WAITING_CHILDREN,
    ACTIVE,
    PROGRESS,
    COMPLETED,
    RETRYING,
    FAILED,
    STALLED,
    TIMED_OUT,
    CANCELLED,
    REMOVED,
    PAUSED,
    RESUMED;

    /** Its name in commands, such as {@code timed-out}. */
    @Override
    public String toString() {
      return WireNames.onWire(this);
    }
  }

  private final JobClient client;
  private final Response entry;
  private final EventPosition position;

  JobEvent(JobClient client, Response entry, EventPosition position) {
    this.position = position;
    this.client = client;
    this.entry = entry;
  }

  /** Rises by one with each event of a plain queue, or of one partition. */
  public long id() {
    return entry.item(0).number();
  }

  /** What {@link QueueEvents.Builder#after(String)} takes to resume after this event. */
  public String position() {
    return position.toString();
  }

  public Instant time() {
    return entry.item(1).time();
  }

  public Type type() {
    return WireNames.parse(Type.class, entry.item(2));
  }

  /** Empty text for an event of the whole queue. */
  public String jobId() {
    return entry.item(3).text();
  }

  /** The result, progress, reason, name or holder that goes with the event. */
  public <D> Optional<D> detail(Class<D> type) {
    return client.read(rawDetail(), type);
  }

  /** For a generic type, such as a list of records. */
  public <D> Optional<D> detail(TypeReference<D> type) {
    return client.read(rawDetail(), type.getType());
  }

  Response rawDetail() {
    return entry.item(4);
  }

  @Override
  public String toString() {
    return id() + " " + type() + " " + jobId();
  }
}
