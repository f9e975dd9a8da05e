package dev.millrace.client.transport;

import org.jspecify.annotations.Nullable;

/**
 * An add would have taken a queue past its {@code max-waiting}, so the command added nothing. The
 * message names the queue and the limit, and the {@link #code} is {@code FULL}.
 */
public final class QueueFullException extends MillraceException {
  private static final long serialVersionUID = 1L;

  QueueFullException(String line, @Nullable Throwable cause) {
    super(line, cause);
  }
}
