package dev.millrace.broker.internal.command;

/**
 * Runs one command while the engine is held. It writes one reply, throws an {@code ErrorReply}
 * before writing any, or calls {@link Call#block}.
 */
@FunctionalInterface
public interface Handler {
  void handle(Call call);

  /** Whether a pause of writes holds this call back. The call has not run, and may be malformed. */
  default boolean mayWrite(Call call) {
    return call.spec().has(Flag.WRITE) || call.spec().has(Flag.MAY_REPLICATE);
  }
}
