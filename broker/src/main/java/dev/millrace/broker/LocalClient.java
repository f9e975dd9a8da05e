package dev.millrace.broker;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.Session;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An in-process session, which runs one command at a time on its caller's thread. */
final class LocalClient implements Client {
  private final Engine engine;
  private final Set<LocalClient> blockedClients;
  private final boolean singleUse;
  private final ReplyBuilder replies = new ReplyBuilder(this::hasRoomForReply);

  // Guarded by the engine.
  private @Nullable Session session;
  private @Nullable Outcome awaited;
  private boolean closed;

  /** Left by {@link #seal} for {@link #deliver}, if the caller may be asleep. */
  private volatile @Nullable Outcome toWake;

  /**
   * Makes a client, whose session opens with its first command.
   *
   * @param blockedClients those that closing the broker must release; guarded by the engine
   * @param singleUse whether it serves one command and is never closed
   */
  LocalClient(Engine engine, Set<LocalClient> blockedClients, boolean singleUse) {
    this.engine = engine;
    this.blockedClients = blockedClients;
    this.singleUse = singleUse;
  }

  /** Runs a command. Its outcome is known on return, unless it has blocked. */
  Outcome submit(byte[][] args) {
    Outcome outcome = new Outcome(this, engine);
    engine.enter();
    try {
      CommandSpec spec = engine.commands().resolveDeclared(args);
      Session own = admit(spec);
      awaited = outcome;
      replies.clear();
      engine.dispatcher().execute(own, spec, args);
      if (own.isBlocked()) {
        outcome.blocked = true;
        blockedClients.add(this);
      }
    } finally {
      engine.exit();
    }
    return outcome;
  }

  /** Gives up a blocked command, unless it has been served. Nothing is popped for it afterwards. */
  boolean withdraw(Outcome outcome) {
    return engine.call(
        () -> {
          if (awaited != outcome || session == null || !session.isBlocked()) {
            return false;
          }
          session.stopWaiting();
          blockedClients.remove(this);
          awaited = null;
          return true;
        });
  }

  Subscription subscribe(
      Executor threads, Consumer<ChannelMessage> listener, Scope scope, byte[] name) {
    LocalSubscriber subscriber = new LocalSubscriber(engine, threads, listener);
    engine.run(() -> subscriber.startAs(openSession(), scope, name));
    return subscriber;
  }

  Session session() {
    return engine.call(this::openSession);
  }

  void abridgeStrings(int maxBytes) {
    replies.maxStringBytes = maxBytes;
  }

  void close() {
    engine.run(() -> disconnect(true));
  }

  @Override
  public ReplySink replies() {
    return replies;
  }

  @Override
  public boolean retractReply(long startBytes) {
    replies.clear();
    return true;
  }

  @Override
  public long markNestedReply() {
    replies.mark();
    return 0;
  }

  @Override
  public boolean retractNestedReply(long mark) {
    replies.returnToMark();
    return true;
  }

  @Override
  public void seal(long position) {
    Reply reply = replies.take();
    Outcome outcome = awaited;
    if (reply == null || outcome == null) {
      return;
    }
    awaited = null;
    outcome.settle(reply, position);
    if (outcome.blocked) {
      blockedClients.remove(this);
      toWake = outcome;
    }
  }

  @Override
  public void deliver() {
    Outcome outcome = toWake;
    if (outcome != null) {
      outcome.wake();
    }
  }

  @Override
  public void disconnect(boolean orderly) {
    closed = true;
    boolean wasBlocked = session != null && session.isBlocked();
    if (session != null) {
      engine.sessions().close(session);
    }
    Outcome outcome = awaited;
    if (outcome != null && (wasBlocked || !orderly)) {
      awaited = null;
      blockedClients.remove(this);
      outcome.fail(BrokerException.closedLine(engine));
    }
  }

  /** Only data on disk can make a reply far larger than the heap. */
  private boolean hasRoomForReply(long bytes) {
    if (bytes <= engine.settings().heap().stepBytes()
        || engine.keyspace().coldData().diskBytes() == 0) {
      return true;
    }
    if (session != null && engine.dispatcher().mayAbandonReply(session)) {
      replies.clear();
      throw Scratch.noRoom();
    }
    return false;
  }

  private Session admit(@Nullable CommandSpec spec) {
    Session own = openSession();
    if (awaited != null) {
      throw new IllegalStateException("this connection is still blocked in an earlier command");
    }
    if (spec != null && spec.has(Flag.STATEFUL)) {
      checkStatefulUse(spec);
    }
    return own;
  }

  private Session openSession() {
    if (closed || engine.isClosed()) {
      throw new BrokerException(BrokerException.closedLine(engine));
    }
    if (session == null) {
      session = singleUse ? engine.sessions().openUnlisted(this) : engine.sessions().open(this);
    }
    return session;
  }

  private void checkStatefulUse(CommandSpec spec) {
    String name = spec.name().toUpperCase(Locale.ROOT).replace('|', ' ');
    if (spec.group() == Group.PUBSUB) {
      throw new BrokerException("ERR in process, use Broker.subscribe instead of " + name);
    }
    if (singleUse) {
      throw new BrokerException("ERR " + name + " needs a connection of its own: Broker.connect()");
    }
  }
}
