package dev.millrace.client;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.NetworkTransport;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** One connection to a broker or a cluster, and the queues on it. Share it among threads. */
public final class JobClient implements AutoCloseable {
  final Transport transport;
  final ObjectMapper mapper;
  final JobIds ids = new JobIds();

  private final Set<Background> running = ConcurrentHashMap.newKeySet();
  private final ConcurrentMap<String, OutcomeWatcher> watchers = new ConcurrentHashMap<>();
  private final AtomicBoolean closed = new AtomicBoolean();

  private JobClient(Transport transport, ObjectMapper mapper) {
    this.transport = transport;
    this.mapper = mapper;
  }

  /** Connects to a {@code redis://} or {@code rediss://} URL; see {@link NetworkTransport}. */
  public static JobClient connect(String url) {
    return on(new NetworkTransport(url));
  }

  /** Uses a transport, such as an {@code InProcessTransport}, and closes it in the end. */
  public static JobClient on(Transport transport) {
    return on(transport, Codec.defaultMapper());
  }

  /** As {@link #on(Transport)}, with your own mapper for payloads and results. */
  public static JobClient on(Transport transport, ObjectMapper mapper) {
    return new JobClient(transport, mapper);
  }

  /** A {@code String} or {@code byte[]} payload is stored as it is, and any other as JSON. */
  public <T> JobQueue<T> queue(String name, Class<T> payloadType) {
    return queue(name, Partitions.plain(this, name), payloadType);
  }

  /** For a generic payload type, such as a list of records. */
  public <T> JobQueue<T> queue(String name, TypeReference<T> payloadType) {
    return queue(name, Partitions.plain(this, name), payloadType.getType());
  }

  /**
   * A queue of so many partitions, which spread over the shards of a cluster. It is created if it
   * does not exist.
   *
   * @throws MillraceException if the queue is a plain one, or has another count
   */
  public <T> JobQueue<T> shardedQueue(String name, Class<T> payloadType, int partitions) {
    return queue(name, Partitions.findOrCreate(this, name, partitions), payloadType);
  }

  /** For a generic payload type, such as a list of records. */
  public <T> JobQueue<T> shardedQueue(String name, TypeReference<T> payloadType, int partitions) {
    return queue(name, Partitions.findOrCreate(this, name, partitions), payloadType.getType());
  }

  /**
   * A sharded queue that has been created. The broker knows its partitions.
   *
   * @throws IllegalStateException if there is no sharded queue of this name
   */
  public <T> JobQueue<T> shardedQueue(String name, Class<T> payloadType) {
    return queue(name, Partitions.require(this, name), payloadType);
  }

  /** For a generic payload type, such as a list of records. */
  public <T> JobQueue<T> shardedQueue(String name, TypeReference<T> payloadType) {
    return queue(name, Partitions.require(this, name), payloadType.getType());
  }

  /** For tools: the sharded queue of this name if there is one, or else the plain one. */
  public <T> JobQueue<T> findQueue(String name, Class<T> payloadType) {
    try {
      return queue(name, Partitions.find(this, name), payloadType);
    } catch (MillraceException e) {
      // A plain queue needs no right to ask, and a sharded one refuses to be used as plain.
      if (e.code().equals("NOPERM")) {
        return queue(name, payloadType);
      }
      throw e;
    }
  }

  private <T> JobQueue<T> queue(String name, Partitions partitions, Type payloadType) {
    return new JobQueue<>(this, name, partitions, Codec.of(mapper, payloadType));
  }

  public FlowProducer flows() {
    return new FlowProducer(this);
  }

  /** The names of all queues that the user may read, in order. */
  public List<String> queueNames() {
    Set<String> names = new TreeSet<>();
    Optional<byte[]> from = Optional.of(new byte[0]);
    while (from.isPresent()) {
      Request list = new Request("QUEUE.LIST").add("FROM").add(from.get());
      List<Response> pages = transport.callEachShard(list.add("COUNT").add(JobQueue.MAX_BATCH));
      pages.forEach(page -> page.items().forEach(key -> names.add(Partitions.queueOf(key.text()))));
      from =
          pages.stream()
              .filter(page -> page.items().size() == JobQueue.MAX_BATCH)
              .map(page -> page.item(JobQueue.MAX_BATCH - 1).bytes())
              .min(Arrays::compareUnsigned);
    }
    return List.copyOf(names);
  }

  /** Closes its workers and listeners in good order, and then the transport. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      List<Background> all = List.copyOf(running);
      all.forEach(Background::beginClose);
      // Workers go first, since their handlers may be awaiting other jobs.
      all.stream().filter(Worker.class::isInstance).forEach(Background::close);
      all.forEach(Background::close);
      watchers.values().forEach(OutcomeWatcher::close);
      transport.close();
    }
  }

  /** Sends a command that adds jobs, and that ends with the options of one. */
  CompletableFuture<Response> sendJobs(Request request) {
    return transport.send(request);
  }

  /** Makes {@link #close} close it, until it is {@linkplain #forget forgotten}. */
  void adopt(Background background) {
    if (closed.get()) {
      throw new IllegalStateException("the client is closed");
    }
    running.add(background);
  }

  void forget(Background background) {
    running.remove(background);
  }

  /** A result or a report of progress; empty for nil. */
  <V> Optional<V> read(Response value, Class<V> type) {
    return value.optional().map(present -> Codec.<V>of(mapper, type).read(present.bytes()));
  }

  OutcomeWatcher watcherOf(String queue) {
    return watchers.computeIfAbsent(queue, name -> new OutcomeWatcher(this, name));
  }
}
