package dev.millrace.broker.internal.session;

import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.pubsub.Subscriber;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The engine's state for one client: who it is, its database, and where its output goes. Features
 * such as transactions keep their own state in an {@link Attachment}. Only the engine's holder may
 * call.
 */
public final class Session {
  /** What a client has switched on. */
  public enum Mode {
    MONITOR,
    NO_EVICT,
    NO_TOUCH,
    /** In a cluster, a follower may answer its reads. */
    READ_REPLICA,
    ASKING,
    /** Its commands stay out of the command statistics and the slow log, as the dashboard's do. */
    UNCOUNTED
  }

  /** The {@link #lastCommandId} before the first command, and after an unknown one. */
  public static final int NO_COMMAND = -1;

  private static final int ATTACHMENT_KINDS = Attachment.Kind.values().length;

  /** Whether it has output that is not yet sealed. {@link PendingOutput} keeps this. */
  boolean hasPendingOutput;

  /** Null unless it watches keys. {@link Watches} keeps this. */
  Watches.@Nullable Watcher watcher;

  private final Sessions sessions;
  private final Client client;
  private final long id;
  private final ClientLabels labels = new ClientLabels();
  private final long createdNanos;

  /** Null until the first is attached, so most sessions pay one test for each feature. */
  private @Nullable Attachment @Nullable [] attachments;

  private ReplySink replies;

  /** How many more commands begin before replies are on again; zero if no count is running. */
  private int commandsUntilReplies;

  private int lastCommandId = NO_COMMAND;
  private long finishedCommands;
  private long lastActiveNanos;
  private long replyStartBytes;
  private long changesAtReplyStart;
  private int modeBits;
  private int databaseIndex;
  private boolean authenticated = true;
  private boolean closesAfterReply;
  private boolean closed;
  private @Nullable String userName;
  private Session principal = this;
  private @Nullable Subscriber subscriber;

  Session(Sessions sessions, Client client, long id, long createdNanos) {
    this.sessions = sessions;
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

  /** The id in the command table of the command that began last, or {@link #NO_COMMAND}. */
  public int lastCommandId() {
    return lastCommandId;
  }

  /** How many of its commands have finished, counting those that its scripts called. */
  public long finishedCommands() {
    return finishedCommands;
  }

  public int databaseIndex() {
    return databaseIndex;
  }

  public Database database() {
    return sessions.keyspace.database(databaseIndex);
  }

  public void select(int databaseIndex) {
    this.databaseIndex = databaseIndex;
  }

  public boolean isAuthenticated() {
    return authenticated || sessions.accounts().admitsAnyone();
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

  /** Makes it a user's session. A user who may do everything has no restrictions. */
  public void assumeUser(String userName, @Nullable Attachment restrictions) {
    this.userName = userName;
    if (restrictions == null) {
      detach(Attachment.Kind.RESTRICTIONS);
    } else {
      attach(Attachment.Kind.RESTRICTIONS, restrictions);
    }
  }

  /** Has a script's session obey the restrictions of its caller. Passing itself ends that. */
  public void actFor(Session caller) {
    principal = caller;
  }

  /** The caller of the running script, or else this session. */
  public Session principal() {
    return principal;
  }

  /** While this holds, the client must send no further command. */
  public boolean isBlocked() {
    return attachment(Attachment.Kind.BLOCKED_CALL) != null;
  }

  /** Has the client sealed and told when the engine is next let go, even with no new output. */
  public void requestDelivery() {
    sessions.output.markPending(this);
  }

  /** What the client's {@link Client#writtenBytes} were when the latest reply began. */
  public long replyStartBytes() {
    return replyStartBytes;
  }

  /** Notes that the client has sent a command, before that is checked. */
  public void beginCommand(int commandId) {
    // One reading of the clock does for all of a session's commands in a batch.
    if (!hasPendingOutput && id != 0) {
      lastActiveNanos = sessions.clock.monotonicNanos();
    }
    requestDelivery();
    lastCommandId = commandId;
    if (commandsUntilReplies > 0 && --commandsUntilReplies == 0) {
      sendReplies(true);
    }
  }

  /**
   * The command that has just begun will begin again, which {@code CLIENT REPLY SKIP} must not
   * count.
   */
  public void postponeCommand() {
    commandsUntilReplies *= 2;
  }

  public void countFinishedCommand() {
    finishedCommands++;
  }

  /** Notes where a reply begins, so that it can be taken back. */
  public void beginReply() {
    replyStartBytes = client.writtenBytes();
    changesAtReplyStart = sessions.keyspace.stats().changes();
  }

  /** Whether any data has changed since the latest reply began. */
  public boolean hasDataChangedDuringReply() {
    return sessions.keyspace.hasChangedSince(changesAtReplyStart);
  }

  /** Where its replies go, which is nowhere while they are turned off. */
  public ReplySink replies() {
    return replies;
  }

  /** Ends a blocked command with no reply. */
  public void stopWaiting() {
    detach(Attachment.Kind.BLOCKED_CALL);
  }

  /** Ends the connection: at once, or after its reply if its command is the one that is running. */
  public void kill() {
    if (sessions.output.replying() == this) {
      closesAfterReply = true;
    } else {
      client.disconnect(false);
    }
  }

  /** Whether it was {@linkplain #kill killed} by its own running command. */
  public boolean closesAfterReply() {
    return closesAfterReply;
  }

  /** Writes something that answers no command, between two replies. */
  public void sendUnasked(Consumer<ReplySink> output) {
    sessions.output.send(this, output);
  }

  /** Hands the client a message, as a subscription would. */
  public void push(Message message) {
    sessions.output.push(this, message);
  }

  /** Turns replies on or off, that of the running command included. */
  public void sendReplies(boolean on) {
    replies = on ? client.replies() : new SilentSink(client.replies()::isResp3);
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

  /** Whether it is between {@code MULTI} and {@code EXEC}. */
  public boolean isInTransaction() {
    return attachment(Attachment.Kind.TRANSACTION) != null;
  }

  /** Leaves any transaction and forgets the watched keys. */
  public void endTransaction() {
    detach(Attachment.Kind.TRANSACTION);
    sessions.watches.forget(this);
  }

  /** An estimate of the heap that its names, watches, subscriptions and attachments take. */
  public long heapBytes() {
    long bytes = labels.length();
    bytes += watcher == null ? 0 : watcher.heapBytes();
    bytes += subscriber == null ? 0 : subscriber.heapBytes();
    if (attachments != null) {
      for (Attachment attachment : attachments) {
        bytes += attachment == null ? 0 : attachment.heapBytes();
      }
    }
    return bytes;
  }

  public int watchedKeyCount() {
    return watcher == null ? 0 : watcher.keyCount();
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
      sessions.pubSub.unsubscribeAll(subscriber);
    }
    detach(Attachment.Kind.TRACKER);
    detach(Attachment.Kind.ROUTING_RETRY);
    databaseIndex = 0;
    modeBits = 0;
  }

  /** Null unless something has asked to hear of the leases that sessions take. */
  public @Nullable LeaseListener leaseListener() {
    return sessions.leaseListener();
  }

  @SuppressWarnings("EnumOrdinal") // The index is never stored.
  public @Nullable Attachment attachment(Attachment.Kind kind) {
    return attachments == null ? null : attachments[kind.ordinal()];
  }

  @SuppressWarnings("EnumOrdinal") // The index is never stored.
  public void attach(Attachment.Kind kind, Attachment attachment) {
    if (attachments == null) {
      attachments = new Attachment[ATTACHMENT_KINDS];
    }
    attachments[kind.ordinal()] = attachment;
  }

  /** Drops the attachment of this kind, if there is one, and tells it so. */
  @SuppressWarnings("EnumOrdinal") // The index is never stored.
  public void detach(Attachment.Kind kind) {
    Attachment attachment = attachment(kind);
    if (attachments != null && attachment != null) {
      attachments[kind.ordinal()] = null;
      attachment.onDetached();
    }
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    stopWaiting();
    reset();
  }

  @SuppressWarnings("EnumOrdinal") // The mask is never stored.
  private static int bitOf(Mode mode) {
    return 1 << mode.ordinal();
  }
}
