package dev.millrace.client;

import dev.millrace.client.transport.Response;
import java.time.Instant;
import java.util.Optional;

/**
 * One entry of a job's {@linkplain JobQueue#history history}.
 *
 * @param number counts from 1; an attempt that stalled is made again under its number
 * @param holder who ran it; a worker's name begins with its host and process id
 * @param trace the exception with its causes and their stack traces, if the worker sent them
 */
public record JobAttempt(
    int number,
    Instant startedAt,
    Instant endedAt,
    Optional<String> holder,
    Outcome outcome,
    Optional<String> error,
    Optional<String> trace) {

  /** How an attempt ended. */
  public enum Outcome {
    FAILED,
    TIMED_OUT,
    /** Its lease lapsed, as when its worker died. */
    STALLED,
    COMPLETED;

    @Override
    public String toString() {
      return WireNames.onWire(this);
    }
  }

  static JobAttempt of(Response map) {
    return new JobAttempt(
        Math.toIntExact(map.field("attempt").number()),
        map.field("started-at").time(),
        map.field("ended-at").time(),
        map.field("holder").optionalText(),
        WireNames.parse(Outcome.class, map.field("outcome")),
        map.field("error").optionalText(),
        map.field("trace").optionalText());
  }
}
