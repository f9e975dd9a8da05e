package dev.millrace.broker.internal.command;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The open sessions. Only the engine's holder may call. */
public final class Sessions {
  private final Engine engine;
  private final Map<Long, Session> listed = new LinkedHashMap<>();
  private final Traffic traffic = new Traffic();
  private @Nullable Accounts accounts;
  private @Nullable LeaseListener leaseListener;
  private long lastId;

  Sessions(Engine engine) {
    this.engine = engine;
  }

  /** Call it once, before the engine starts. */
  public void useAccounts(Accounts accounts) {
    this.accounts = accounts;
  }

  public Accounts accounts() {
    return requireNonNull(accounts);
  }

  /** Sets the only listener. */
  public void listenToLeases(LeaseListener listener) {
    leaseListener = listener;
  }

  public @Nullable LeaseListener leaseListener() {
    return leaseListener;
  }

  /** Opens a trusted session that {@code CLIENT LIST} shows. */
  public Session open(Client client) {
    Session session = new Session(engine, client, ++lastId, engine.clock().monotonicNanos());
    listed.put(session.id(), session);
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
    engine.tracking().forget(session);
    listed.remove(session.id());
  }

  /** Ends every listed client, once its output is sent. */
  void disconnectAll() {
    List.copyOf(listed.values()).forEach(session -> session.client.disconnect(true));
  }

  /** Oldest first. */
  public Collection<Session> listed() {
    return Collections.unmodifiableCollection(listed.values());
  }

  public long totalOpened() {
    return lastId;
  }

  public @Nullable Session find(long id) {
    return listed.get(id);
  }

  /** Any thread may call. */
  public Traffic traffic() {
    return traffic;
  }
}
