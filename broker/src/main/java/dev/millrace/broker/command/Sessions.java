package dev.millrace.broker.command;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/** The open sessions. Only the engine's holder may call. */
public final class Sessions {
  private final Engine engine;
  private final Set<Session> listed = new LinkedHashSet<>();
  private long lastId;

  Sessions(Engine engine) {
    this.engine = engine;
  }

  /** Opens an authenticated session that {@code CLIENT LIST} shows. */
  public Session open(Client client) {
    Session session = new Session(engine, client, ++lastId, engine.clock().monotonicNanos());
    listed.add(session);
    return session;
  }

  /** Opens a session for a script or a single call. It needs closing only if it may be waiting. */
  public Session openUnlisted(Client client) {
    return new Session(engine, client, 0, 0);
  }

  /** Ends whatever the session waits for. It gets no more output. Closing again does nothing. */
  public void close(Session session) {
    session.closed = true;
    session.stopWaiting();
    session.reset();
    listed.remove(session);
  }

  /** Oldest first. */
  public Collection<Session> listed() {
    return Collections.unmodifiableSet(listed);
  }

  public long totalOpened() {
    return lastId;
  }
}
