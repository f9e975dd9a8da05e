package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.session.Session;

/** Sees each command that a client sends, once, before any check. The engine is held. */
@FunctionalInterface
public interface Interceptor {
  /** Returns true if it has dealt with the command, which the dispatcher then leaves alone. */
  boolean takesOver(Session session, byte[][] args);
}
