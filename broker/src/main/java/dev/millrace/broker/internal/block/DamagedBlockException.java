package dev.millrace.broker.internal.block;

import org.jspecify.annotations.Nullable;

/** Says that a block cannot be read, or is not what was written. The message names its file. */
public final class DamagedBlockException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public DamagedBlockException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
