package dev.millrace.broker.command;

/**
 * Runs one command while the engine is held. It writes one reply, throws an {@code ErrorReply}
 * before writing any, or calls {@link Call#block}.
 */
@FunctionalInterface
public interface Handler {
  void handle(Call call);
}
