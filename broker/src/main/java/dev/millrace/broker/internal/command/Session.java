package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.pubsub.Subscriber;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The engine's state for one client. Only the engine's holder may call. */
public final class Session {
  /** What a client has switched on. */
  public enum Mode {
    MONITOR,
    NO_EVICT,
    NO_TOUCH,
    /** In a cluster, a follower may answer its reads. */
    READ_REPLICA,
    ASKING,
    /** Its last command with keys met an election or a hand-over. */
    HELD
  }

  final Engine engine;
  final Client client;
  ReplySink replies;

  /** How many more commands begin before replies are on again; zero if no count is running. */
  int commandsUntilReplies;

  /** Whether the connection ends once the running command has replied. */
  boolean leaving;

  /** Has output that is not yet sealed. */
  boolean touched;

  boolean closed;
  @Nullable Wait wait;
  @Nullable Tracker tracker;
  @Nullable CommandSpec lastCommand;
  long finishedCommands;
  long lastActiveNanos;
  long heldSinceNanos;
  List<Watches.WatchedKey> watchedKeys = List.of();
  long watchedBytes;

  /** The effects that the step had when the latest reply began, as when it woke this client. */
  int stepBytesAtReplyStart;

  int databaseAtReplyStart;

  boolean watchedKeyChanged;

  /** Null for a user who may do everything. */
  @Nullable Restrictions restrictions;

  private final long id;
  private final ClientLabels labels = new ClientLabels();
  private final long createdNanos;
  private long replyStartBytes;
  private long changesAtReplyStart;
  private int modeBits;
  private int databaseIndex;
  private boolean authenticated = true;
  private @Nullable String userName;
  private Session principal = this;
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

  /** With those that its scripts called. */
  public long finishedCommands() {
    return finishedCommands;
  }

  public int databaseIndex() {
    return databaseIndex;
  }

  public Database database() {
    return engine.keyspace().database(databaseIndex);
  }

  public void select(int databaseIndex) {
    this.databaseIndex = databaseIndex;
  }

  public boolean isAuthenticated() {
    return authenticated || engine.sessions().accounts().admitsAnyone();
  }

  public void authenticated(boolean authenticated) {
    this.authenticated = authenticated;
  }

  /** Whether this is an in-process caller that has never authenticated, to whom no rule applies. */
  public boolean isTrusted() {
    return userName == null;
  }

  public String userName() {
    return userName == null ? Accounts.DEFAULT_USER : userName;
  }

  /** Null if it may do everything. */
  public @Nullable Restrictions restrictions() {
    return restrictions;
  }

  public void assumeUser(String userName, @Nullable Restrictions restrictions) {
    this.userName = userName;
    this.restrictions = restrictions;
  }

  /** Takes on the rules of a script's caller, or with itself, drops them. */
  public void actFor(Session caller) {
    principal = caller;
    restrictions = caller == this ? null : caller.restrictions;
  }

  /** The caller of the running script, or else this session. */
  public Session principal() {
    return principal;
  }

  /** While this holds, the client must send no further command. */
  public boolean isBlocked() {
    return wait != null;
  }

  /** Has the client sealed and told when the engine is next let go, even with no new output. */
  public void requestDelivery() {
    engine.outbox.touch(this);
  }

  /** What the client's {@link Client#writtenBytes} were when the latest reply began. */
  public long replyStartBytes() {
    return replyStartBytes;
  }

  /**
   * Whether its sink may end the running command with an {@code ErrorReply}, and take the reply
   * back. That holds for a command on keys, outside a transaction or script, until it changes one.
   */
  public boolean mayAbandonReply() {
    if (engine.outbox.replying() != this
        || lastCommand == null
        || lastCommand.group() == Group.SCRIPTING) {
      return false;
    }
    return lastCommand.has(Flag.READONLY)
        || (lastCommand.has(Flag.WRITE) && !engine.keyspace().hasChangedSince(changesAtReplyStart));
  }

  void beginReply() {
    databaseAtReplyStart = databaseIndex;
    replyStartBytes = client.writtenBytes();
    stepBytesAtReplyStart = engine.recorder.stepBytes();
    changesAtReplyStart = engine.keyspace().stats().changes();
  }

  /** Ends a blocked command with no reply. */
  public void stopWaiting() {
    engine.waits.cancel(this);
  }

  /**
   * Ends a blocking command with an error, or else as if it had timed out. False if there is none.
   */
  public boolean unblock(@Nullable String error) {
    if (wait == null || wait.blocking.equals(Blocking.SUSPENDED)) {
      return false;
    }
    Call call = wait.call;
    if (error == null) {
      call.resume(wait.blocking.timeoutReply());
    } else {
      call.resume(sink -> engine.dispatcher().fail(call, error));
    }
    return true;
  }

  /** Ends the connection: at once, or after its reply if its command is the one that is running. */
  public void kill() {
    if (engine.outbox.replying() == this) {
      leaving = true;
    } else {
      client.disconnect(false);
    }
  }

  /** Writes something that answers no command, between two replies. */
  public void sendUnasked(Consumer<ReplySink> output) {
    engine.outbox.send(this, output);
  }

  /** Hands the client a message, as a subscription would. */
  public void push(Message message) {
    engine.outbox.push(this, message);
  }

  /** Turns replies on or off, that of the running command included. */
  public void sendReplies(boolean on) {
    replies = on ? client.replies() : new SilentSink(client.replies());
    commandsUntilReplies = 0;
  }

  /** Drops the replies of the running command and the next, unless replies are off anyway. */
  public void skipNextReply() {
    if (replies == client.replies() || commandsUntilReplies > 0) {
      sendReplies(false);
      commandsUntilReplies = 2;
    }
  }

  public boolean is(Mode mode) {
    return (modeBits & bitOf(mode)) != 0;
  }

  public void set(Mode mode, boolean on) {
    modeBits = on ? modeBits | bitOf(mode) : modeBits & ~bitOf(mode);
  }

  /** Whether output comes that the client has not asked for, so that it may pile up. */
  public boolean isListening() {
    return isSubscribed() || is(Mode.MONITOR);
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

  /** Null unless {@code CLIENT TRACKING} is on. */
  public @Nullable Tracker tracker() {
    return tracker;
  }

  /**
   * An estimate of what its transaction, watches, subscriptions, names and blocked command take.
   */
  public long heapBytes() {
    long bytes = watchedBytes + labels.length();
    bytes += transaction == null ? 0 : transaction.heapBytes();
    bytes += subscriber == null ? 0 : subscriber.heapBytes();
    bytes += tracker == null ? 0 : tracker.prefixBytes;
    bytes += wait == null ? 0 : wait.heapBytes();
    return bytes;
  }

  public int watchedKeyCount() {
    return watchedKeys.size();
  }

  public Subscriber subscriber() {
    if (subscriber == null) {
      subscriber = new Subscriber(this::push);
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

  /**
   * Drops the transaction, watches, subscriptions, tracking and modes, and returns to database 0.
   */
  public void reset() {
    endTransaction();
    if (subscriber != null) {
      engine.pubSub().unsubscribeAll(subscriber);
    }
    engine.tracking().stop(this);
    databaseIndex = 0;
    modeBits = 0;
  }

  /** The command that has just begun will begin again, and is one for {@code CLIENT REPLY SKIP}. */
  void postponeCommand() {
    commandsUntilReplies *= 2;
    if (tracker != null) {
      tracker.postponeCommand();
    }
  }

  @SuppressWarnings("EnumOrdinal") // The mask is never stored.
  private static int bitOf(Mode mode) {
    return 1 << mode.ordinal();
  }
}
