package dev.millrace.broker.internal.session;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.pubsub.PubSub;
import dev.millrace.broker.internal.thread.EngineLock;
import dev.millrace.broker.time.Clock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The open sessions. Only the engine's holder may call. */
public final class Sessions {
  // The sessions reach these through this one reference, which keeps a session small.
  final Keyspace keyspace;
  final PendingOutput output;
  final Watches watches;
  final PubSub pubSub;
  final Clock clock;

  private final EngineLock lock;
  private final Map<Long, Session> listed = new LinkedHashMap<>();
  private final List<Consumer<Session>> closeListeners = new ArrayList<>();
  private @Nullable Accounts accounts;
  private @Nullable LeaseListener leaseListener;
  private long lastId;

  public Sessions(
      Keyspace keyspace,
      PendingOutput output,
      Watches watches,
      PubSub pubSub,
      Clock clock,
      EngineLock lock) {
    this.keyspace = keyspace;
    this.output = output;
    this.watches = watches;
    this.pubSub = pubSub;
    this.clock = clock;
    this.lock = lock;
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

  @Nullable LeaseListener leaseListener() {
    return leaseListener;
  }

  /** Adds a listener that hears of each session once that has dropped its attachments. */
  public void onClose(Consumer<Session> listener) {
    closeListeners.add(listener);
  }

  /** Opens a trusted session that {@code CLIENT LIST} shows. */
  public Session open(Client client) {
    lock.checkHeld();
    Session session = new Session(this, client, ++lastId, clock.monotonicNanos());
    listed.put(session.id(), session);
    return session;
  }

  /** Opens a session for a script or a single call. It needs closing only if it may be waiting. */
  public Session openUnlisted(Client client) {
    lock.checkHeld();
    return new Session(this, client, 0, 0);
  }

  /** Ends whatever the session waits for. It gets no more output. Closing again does nothing. */
  public void close(Session session) {
    lock.checkHeld();
    session.close();
    for (int i = 0; i < closeListeners.size(); i++) {
      closeListeners.get(i).accept(session);
    }
    listed.remove(session.id());
  }

  /** Ends every listed client, once its output is sent. */
  public void disconnectAll() {
    List.copyOf(listed.values()).forEach(session -> session.client().disconnect(true));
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
}
