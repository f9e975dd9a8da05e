package dev.millrace.broker.command;

import dev.millrace.broker.pubsub.Subscriber;
import dev.millrace.broker.reply.ReplySink;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The engine's state for one client. Only the engine's holder may call. */
public final class Session {
  final Engine engine;
  final Client client;
  final ReplySink replies;

  /** Has output that is not yet sealed. */
  boolean touched;

  boolean closed;
  @Nullable Wait wait;
  @Nullable CommandSpec lastCommand;
  long lastActiveNanos;
  List<Watches.WatchedKey> watchedKeys = List.of();
  boolean watchedKeyChanged;

  private final long id;
  private final ClientLabels labels = new ClientLabels();
  private final long createdNanos;
  private int databaseIndex;
  private boolean authenticated = true;
  private @Nullable Transaction transaction;
  private @Nullable Subscriber subscriber;

  Session(Engine engine, Client client, long id, long createdNanos) {
    this.engine = engine;
    this.client = client;
    this.replies = client.replies();
    this.id = id;
    this.createdNanos = createdNanos;
    this.lastActiveNanos = createdNanos;
  }

  /** Zero for a session that {@code CLIENT LIST} does not show. */
  public long id() {
    return id;
  }

  public Client client() {
    return client;
  }

  public ClientLabels labels() {
    return labels;
  }

  /** On the monotonic clock. */
  public long createdNanos() {
    return createdNanos;
  }

  /** On the monotonic clock. */
  public long lastActiveNanos() {
    return lastActiveNanos;
  }

  public @Nullable CommandSpec lastCommand() {
    return lastCommand;
  }

  public int databaseIndex() {
    return databaseIndex;
  }

  public void select(int databaseIndex) {
    this.databaseIndex = databaseIndex;
  }

  public boolean isAuthenticated() {
    return authenticated;
  }

  public void authenticated(boolean authenticated) {
    this.authenticated = authenticated;
  }

  /** While this holds, the client must send no further command. */
  public boolean isBlocked() {
    return wait != null;
  }

  /** Has the client sealed and told when the engine is next let go, even with no new output. */
  public void requestDelivery() {
    engine.outbox.touch(this);
  }

  /** Ends a blocked command with no reply. */
  public void stopWaiting() {
    engine.waits.cancel(this);
  }

  /** The commands queued since {@code MULTI}, or null outside a transaction. */
  public @Nullable Transaction transaction() {
    return transaction;
  }

  public void beginTransaction() {
    transaction = new Transaction();
  }

  /** Leaves any transaction and forgets the watched keys. */
  public void endTransaction() {
    transaction = null;
    engine.watches().forget(this);
  }

  public int watchedKeyCount() {
    return watchedKeys.size();
  }

  public Subscriber subscriber() {
    if (subscriber == null) {
      subscriber = new Subscriber(message -> engine.outbox.push(this, message));
    }
    return subscriber;
  }

  public boolean isSubscribed() {
    return subscriber != null && subscriber.isSubscribed();
  }

  /** Whether this is a RESP2 subscriber, which may run only a few commands. */
  public boolean isSubscriberOnly() {
    return isSubscribed() && !replies.isResp3();
  }

  /** Drops the transaction, watches and subscriptions, and returns to database 0. */
  public void reset() {
    endTransaction();
    if (subscriber != null) {
      engine.pubSub().unsubscribeAll(subscriber);
    }
    databaseIndex = 0;
  }
}
