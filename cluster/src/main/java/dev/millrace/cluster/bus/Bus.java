package dev.millrace.cluster.bus;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.cluster.chunking.Reassembler;
import dev.millrace.cluster.raft.NodeBuffers;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.LoggerFactory;

/**
 * One node's part in publishing. What is published on one of its replicas goes to its others, and
 * once to each other node that needs it. One thread sorts them, in order. Any thread may call.
 */
public final class Bus implements AutoCloseable {
  /** With more than this waiting for a commit or for a node that answers, publishers wait. */
  static final long SLOW_DOWN_BYTES = NodeBuffers.atMost(4 << 20, 1);

  /** With more than this waiting, messages are dropped. */
  static final long MAX_WAITING_BYTES = NodeBuffers.atMost(32 << 20, 4);

  private static final int MAX_SENDERS = 1024;
  private static final long CLOSE_WAIT_SECONDS = 5;

  /** What has come over one {@link Link}. */
  private static final class Sender {
    final Reassembler reassembler = new Reassembler();
    long lastNumber;
  }

  private final Peers peers;
  private final Map<Engine, MessageSink> sinks = new ConcurrentHashMap<>();
  private final LongAdder dropped = new LongAdder();
  private final ScheduledExecutorService thread = newThread("bus");
  private volatile boolean behind;

  // Confined to the thread.
  private final Map<String, Link> links = new HashMap<>();
  private final Map<Long, Sender> sendersByLastUse = new LinkedHashMap<>(16, 0.75f, true);

  public Bus(Peers peers) {
    this.peers = peers;
  }

  /** Joins a replica to the bus. Do not hold its engine. */
  public void attach(String shard, Engine engine) {
    engine.run(() -> engine.pubSub().relayThrough(new MessageSource(this, shard, engine)));
    sinks.put(engine, new MessageSink(this, shard, engine));
  }

  /** Forgets a replica that is closing. */
  public void detach(Engine engine) {
    Optional.ofNullable(sinks.remove(engine)).ifPresent(MessageSink::close);
  }

  /** Takes what another node has sent. A repeated request is confirmed and has no effect. */
  public CompletableFuture<Void> receive(byte[] request) {
    return CompletableFuture.runAsync(() -> unpack(request), thread);
  }

  /** The messages that were dropped for another node or for a replica here, counted for each. */
  public long droppedMessages() {
    return dropped.sum();
  }

  @Override
  public void close() {
    stop(thread);
    sinks.keySet().forEach(this::detach);
  }

  /** Tasks that come once it is stopped are ignored. */
  static ScheduledExecutorService newThread(String name) {
    return new ScheduledThreadPoolExecutor(
        1,
        task -> Daemons.create("millrace-" + name, task),
        new ThreadPoolExecutor.DiscardPolicy());
  }

  static void stop(ExecutorService thread) {
    thread.shutdownNow();
    try {
      thread.awaitTermination(CLOSE_WAIT_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void execute(Runnable task) {
    executeAfter(0, task);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure is logged.
  void executeAfter(long millis, Runnable task) {
    thread.schedule(logged(task), millis, MILLISECONDS);
  }

  static Runnable logged(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (RuntimeException | VirtualMachineError e) {
        LoggerFactory.getLogger(Bus.class).error("Published messages were lost", e);
      }
    };
  }

  boolean isBehind() {
    return behind;
  }

  void countDropped(int messages) {
    dropped.add(messages);
  }

  /** Passes on committed messages, which their own replica's subscribers already have. */
  void spread(MessageSource origin, List<Envelope> envelopes) {
    if (envelopes.isEmpty()) {
      return;
    }
    Set<String> everyNode = peers.all();
    Set<String> shardNodes = peers.hosting(origin.shard);
    links.keySet().retainAll(everyNode);
    for (Envelope envelope : envelopes) {
      byte[] bytes = envelope.toBytes();
      for (String node : envelope.staysInShard() ? shardNodes : everyNode) {
        links.computeIfAbsent(node, unused -> new Link(this, peers, node)).add(bytes);
      }
    }
    links.values().forEach(Link::flush);
    review();
    sinks.forEach(
        (engine, sink) -> {
          if (engine != origin.engine) {
            sink.accept(envelopes);
          }
        });
  }

  void review() {
    behind = links.values().stream().anyMatch(Link::isBehind);
  }

  private void unpack(byte[] request) {
    EffectReader in = new EffectReader(request, request.length);
    Sender sender = sendersByLastUse.computeIfAbsent(in.getLong(), unused -> new Sender());
    if (sendersByLastUse.size() > MAX_SENDERS) {
      sendersByLastUse.remove(sendersByLastUse.keySet().iterator().next());
    }
    long number = in.getLong();
    if (number > sender.lastNumber) {
      sender.lastNumber = number;
      List<Envelope> envelopes =
          sender.reassembler.unpack(in.getBytes()).stream().map(Envelope::fromBytes).toList();
      sinks.values().forEach(sink -> sink.accept(envelopes));
    }
  }
}
