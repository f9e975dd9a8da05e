package dev.millrace.cluster.bus;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.pubsub.Relay;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.server.codec.RespWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Where one replica's messages enter the bus. It is a client of the engine, so that a message waits
 * for the end of its script and for its commit just as it does on the way to a local subscriber.
 */
final class MessageSource implements Client, Relay {

  private record Batch(long position, List<Envelope> envelopes) {}

  final String shard;
  final Engine engine;
  private final Bus bus;
  private final ReplySink replies = new RespWriter(() -> {});
  private final Queue<Batch> sealed = new ConcurrentLinkedQueue<>();
  private final AtomicLong waitingBytes = new AtomicLong();

  /** Set while a drain is sure to come. */
  private final AtomicBoolean drainDue = new AtomicBoolean();

  // Guarded by the engine.
  private final Session session;
  private List<Envelope> unsealed = new ArrayList<>();

  /** The engine is held. */
  MessageSource(Bus bus, String shard, Engine engine) {
    this.bus = bus;
    this.shard = shard;
    this.engine = engine;
    session = engine.sessions().openUnlisted(this);
  }

  @Override
  public void take(Message message) {
    session.push(message);
  }

  @Override
  public boolean isBehind() {
    return waitingBytes.get() > Bus.SLOW_DOWN_BYTES || bus.isBehind();
  }

  @Override
  public ReplySink replies() {
    return replies;
  }

  @Override
  public void push(Message message) {
    if (waitingBytes.get() > Bus.MAX_WAITING_BYTES) {
      bus.countDropped(1);
      return;
    }
    Envelope envelope =
        new Envelope(shard, message.scope() == Scope.SHARD, message.channel(), message.payload());
    waitingBytes.addAndGet(envelope.heapBytes());
    unsealed.add(envelope);
  }

  @Override
  public void seal(long position) {
    sealed.add(new Batch(position, unsealed));
    unsealed = new ArrayList<>();
  }

  @Override
  public void deliver() {
    if (!drainDue.getAndSet(true)) {
      drainSoon();
    }
  }

  @Override
  public void disconnect(boolean orderly) {}

  private void drainSoon() {
    bus.execute(this::drain);
  }

  private void drain() {
    drainDue.set(false);
    List<Envelope> committed = new ArrayList<>();
    long bytes = 0;
    for (Batch batch = sealed.peek(); batch != null; batch = sealed.peek()) {
      Durability durability = engine.journal().durability(batch.position);
      if (durability == Durability.PENDING || bytes > Bus.SLOW_DOWN_BYTES) {
        if (!drainDue.getAndSet(true)) {
          engine.journal().whenSettled(batch.position, this::drainSoon);
        }
        break;
      }
      sealed.remove();
      bytes += batch.envelopes.stream().mapToLong(Envelope::heapBytes).sum();
      if (durability == Durability.DURABLE) {
        committed.addAll(batch.envelopes);
      }
    }
    bus.spread(this, committed);
    waitingBytes.addAndGet(-bytes);
  }
}
