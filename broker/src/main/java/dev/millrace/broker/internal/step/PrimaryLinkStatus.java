package dev.millrace.broker.internal.step;

import dev.millrace.broker.internal.config.PrimaryAddress;
import org.jspecify.annotations.Nullable;

/**
 * How far a broker has come in following a Redis or Valkey primary. An offset counts the bytes of
 * the primary's stream of commands.
 *
 * @param replicationId the primary's name for that stream
 * @param silentMillis how long ago the primary last sent anything, or the link went down
 * @param copiedBytes what has arrived of the primary's RDB file, during a full copy
 * @param problem why the link is down, if it is
 */
public record PrimaryLinkStatus(
    PrimaryAddress primary,
    Phase phase,
    String replicationId,
    long receivedOffset,
    long appliedOffset,
    long silentMillis,
    long copiedBytes,
    @Nullable String problem) {

  /** Each has the word that {@code ROLE} gives for it. */
  public enum Phase {
    CONNECTING("connecting"),
    RECEIVING_COPY("sync"),
    LOADING_COPY("sync"),
    STREAMING("connected"),
    /** It has met something that it cannot apply, and waits for an operator. */
    STOPPED("none");

    public final String word;

    Phase(String word) {
      this.word = word;
    }
  }
}
