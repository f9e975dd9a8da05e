package dev.millrace.broker;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.ClientDetails;
import dev.millrace.broker.internal.session.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries messages from the engine to one in-process listener, each once it is durable. */
final class LocalSubscriber implements Client, Subscription {
  private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
  private static final int BYTES_PER_MESSAGE = 64;

  private final Engine engine;
  private final Executor threads;
  private final Consumer<ChannelMessage> listener;
  private final ReplySink replies = new ReplyBuilder(bytes -> true);
  private final Queue<Batch> sealed = new ConcurrentLinkedQueue<>();
  private final AtomicLong backlogBytes = new AtomicLong();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();

  /** Above zero while a thread drains, or is about to. */
  private final AtomicInteger drainRequests = new AtomicInteger();

  private volatile @Nullable String cutOffError;

  // Guarded by the engine.
  private List<Message> unsealed = new ArrayList<>();
  private @Nullable Session session;
  private boolean closing;

  private record Batch(long position, List<Message> messages, boolean isLast) {}

  LocalSubscriber(Engine engine, Executor threads, Consumer<ChannelMessage> listener) {
    this.engine = engine;
    this.threads = threads;
    this.listener = listener;
  }

  void start(Scope scope, List<byte[]> names) {
    if (names.isEmpty()) {
      throw new IllegalArgumentException("name at least one channel or pattern");
    }
    engine.run(() -> open(scope, names));
  }

  /**
   * Starts as the user of another session, if that user may send the same command. The engine is
   * held.
   */
  void startAs(Session owner, Scope scope, byte[] name) {
    byte[][] args = {Bytes.of(scope.subscribeWord()), name};
    Restrictions rules = Restrictions.of(owner);
    String refusal =
        rules == null
            ? null
            : rules.refusal(
                owner,
                requireNonNull(engine.commands().resolveDeclared(args)),
                args,
                Restrictions.Stage.DIRECT);
    if (refusal != null) {
      throw new BrokerException(refusal);
    }
    Session opened = open(scope, List.of(name));
    if (!owner.isTrusted()) {
      opened.assumeUser(owner.userName(), rules);
    }
  }

  @Override
  public CompletableFuture<Void> ended() {
    return ended.copy();
  }

  @Override
  public void close() {
    engine.run(() -> disconnect(true));
  }

  @Override
  public ReplySink replies() {
    return replies;
  }

  @Override
  public void push(Message message) {
    if (cutOffError != null) {
      return;
    }
    unsealed.add(message);
    long limitBytes = engine.settings().outputLimit(true).hardBytes();
    if (backlogBytes.addAndGet(sizeOf(message)) > limitBytes && limitBytes > 0) {
      cutOffError = "ERR the listener fell more than " + limitBytes + " bytes behind";
    }
  }

  @Override
  public void seal(long position) {
    if (cutOffError != null && session != null) {
      // Not in push, which runs while the subscribers are being walked.
      engine.sessions().close(session);
      closing = true;
      sealed.clear();
      unsealed.clear();
    }
    sealed.add(new Batch(position, unsealed, closing));
    unsealed = new ArrayList<>();
  }

  @Override
  public void deliver() {
    if (drainRequests.getAndIncrement() == 0) {
      threads.execute(this::drain);
    }
  }

  @Override
  public void disconnect(boolean orderly) {
    if (session != null && !closing) {
      closing = true;
      engine.sessions().close(session);
      session.requestDelivery();
    }
  }

  @Override
  public ClientDetails details() {
    ClientDetails local = ClientDetails.IN_PROCESS;
    return new ClientDetails(local.address(), local.localAddress(), 0, backlogBytes.get());
  }

  private Session open(Scope scope, List<byte[]> names) {
    if (engine.isClosed()) {
      throw new BrokerException(BrokerException.closedLine(engine));
    }
    Session opened = engine.sessions().open(this);
    session = opened;
    names.forEach(name -> engine.pubSub().subscribe(opened.subscriber(), scope, name));
    return opened;
  }

  private void drain() {
    for (int seen = drainRequests.get(); seen > 0; seen = drainRequests.addAndGet(-seen)) {
      for (Batch batch = sealed.poll(); batch != null; batch = sealed.poll()) {
        hand(batch);
      }
    }
  }

  private void hand(Batch batch) {
    if (cutOffError == null && awaitDurability(batch.position()) == Durability.LOST) {
      cutOffError = BrokerException.lostLine(engine);
      close();
    }
    for (Message message : batch.messages()) {
      if (cutOffError == null) {
        tell(message);
      }
    }
    String error = cutOffError;
    if (batch.isLast() && error == null) {
      ended.complete(null);
    } else if (batch.isLast() && error != null) {
      LOG.warn("An in-process subscriber was cut off: {}", error);
      ended.completeExceptionally(new BrokerException(error));
    }
  }

  private Durability awaitDurability(long position) {
    Semaphore settled = new Semaphore(0);
    engine.journal().whenSettled(position, settled::release);
    settled.acquireUninterruptibly();
    return engine.journal().durability(position);
  }

  private void tell(Message message) {
    backlogBytes.addAndGet(-sizeOf(message));
    try {
      listener.accept(new ChannelMessage(message));
    } catch (RuntimeException | Error e) {
      LOG.error("A listener failed, and will get the next message", e);
    }
  }

  private static long sizeOf(Message message) {
    return BYTES_PER_MESSAGE + (long) message.channel().length + message.payload().length;
  }
}
