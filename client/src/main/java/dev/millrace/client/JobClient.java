package dev.millrace.client;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.client.internal.outbox.OutboxSlot;
import dev.millrace.client.internal.payload.Codec;
import dev.millrace.client.internal.payload.DefaultMapper;
import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.internal.support.Failures;
import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.internal.worker.HandlerLoop;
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
import java.util.concurrent.CountDownLatch;

/** One connection to a broker or a cluster, and the queues on it. Share it among threads. */
public final class JobClient implements AutoCloseable {
  final Transport transport;
  final ObjectMapper mapper;
  final Interceptors interceptors = new Interceptors();
  final OutboxSlot outbox = new OutboxSlot();
  final UniqueNames ids = new UniqueNames();
  final Producers producers = new Producers();
  final AddCombiner combiner = new AddCombiner();

  private final Set<BackgroundTask> running = ConcurrentHashMap.newKeySet();
  private final ConcurrentMap<String, OutcomeWatcher> watchers = new ConcurrentHashMap<>();
  private final CountDownLatch closed = new CountDownLatch(1);

  // Guarded by this.
  private boolean closing;
  private boolean workersClosed;

  private JobClient(Transport transport, ObjectMapper mapper) {
    this.transport = transport;
    this.mapper = mapper;
  }

  /**
   * Connects to a {@code redis://} or {@code rediss://} URL, which may name several nodes, as in
   * {@code redis://a:7000,b:7000}. If the broker is down, the client goes on trying, and calls wait
   * for it.
   *
   * @throws IllegalArgumentException if the URL is malformed
   * @throws MillraceException if the broker is up, and refuses the credentials or the TLS handshake
   */
  public static JobClient connect(String url) {
    return on(new NetworkTransport(url));
  }

  /** Uses a transport, such as an {@code InProcessTransport}, and closes it in the end. */
  public static JobClient on(Transport transport) {
    return on(transport, DefaultMapper.create());
  }

  /** As {@link #on(Transport)}, with your own mapper for payloads and results. */
  public static JobClient on(Transport transport, ObjectMapper mapper) {
    return new JobClient(transport, mapper);
  }

  /**
   * Has an interceptor wrap the adds and the handlers of this client from now on, inside those that
   * were added before it. Returns this client.
   */
  public JobClient intercept(JobInterceptor interceptor) {
    interceptors.add(interceptor);
    return this;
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
   * does not exist. While the client is not connected, that is put off until its first use.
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
   * A sharded queue that has been created. The broker knows its partitions, and is asked at the
   * first use if the client is not connected.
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
      List<Response> pages = transport.callEachShard(list.add("COUNT").add(Batches.MAX_JOBS));
      pages.forEach(page -> page.items().forEach(key -> names.add(Partitions.queueOf(key.text()))));
      from =
          pages.stream()
              .filter(page -> page.items().size() == Batches.MAX_JOBS)
              .map(page -> page.item(Batches.MAX_JOBS - 1).bytes())
              .min(Arrays::compareUnsigned);
    }
    return List.copyOf(names);
  }

  /** Whether the broker, or some node of the cluster, is answering now. This does not wait. */
  public boolean isConnected() {
    return !isClosed() && transport.isConnected();
  }

  /**
   * For a program that should fail at once if the broker is down as it starts. Returns this client.
   *
   * @throws MillraceException with the cause, having closed the client, if no address has answered
   */
  public JobClient requireConnected() {
    try {
      transport.requireConnected();
      return this;
    } catch (MillraceException e) {
      close();
      throw e;
    }
  }

  /**
   * Gives an internal part of this client. Millrace's own modules use it; the types that it accepts
   * are not part of the API.
   *
   * @throws ClassCastException if the client has no part of this type
   */
  public <T> T unwrap(Class<T> type) {
    return type.cast(outbox);
  }

  /**
   * Closes its workers and listeners in good order, and then the transport. Called from one of its
   * handlers or listeners, or on an interrupted thread, it does the same without waiting.
   */
  @Override
  public void close() {
    boolean first;
    synchronized (this) {
      first = !closing;
      closing = true;
    }
    running.forEach(task -> task.beginClose().run());
    if (first) {
      Threads.create("closer", "client", this::windDown).start();
    }
    if (mayWait()) {
      Threads.await(closed);
    }
  }

  private void windDown() {
    try (transport) {
      // Workers go first, since their handlers may be awaiting other jobs.
      running.stream().filter(BackgroundTask::isWorker).forEach(task -> task.close().run());
      synchronized (this) {
        workersClosed = true;
      }
      running.forEach(task -> task.close().run());
      watchers.values().forEach(OutcomeWatcher::close);
    } finally {
      closed.countDown();
    }
  }

  private synchronized boolean isClosed() {
    return workersClosed;
  }

  /**
   * Whether the caller can wait for a close without a deadlock. Handlers and listeners cannot,
   * since closing waits for them, and nor can the transport's threads, which bring their replies.
   */
  boolean mayWait() {
    return !transport.isOwnThread()
        && running.stream().noneMatch(task -> task.ownsCurrentThread().getAsBoolean());
  }

  /**
   * Sends a command that adds jobs, and that ends with the options of one. A full broker keeps room
   * for the adds of handlers, since a backlog of jobs that each add another could never drain.
   */
  CompletableFuture<Response> sendJobs(Request request) {
    if (!HandlerLoop.isHandlerThread()) {
      return transport.send(request);
    }
    if (request.hasGroup()) {
      // On a second try, it could fall behind a later job of its group.
      return transport.send(request.add("FOLLOWUP"));
    }
    return transport
        .send(request)
        .exceptionallyCompose(
            failure ->
                Failures.refusalByFullBroker(failure).isPresent()
                    ? transport.send(request.copy().add("FOLLOWUP"))
                    : CompletableFuture.failedFuture(failure));
  }

  /** Makes {@link #close} close it, until it is {@linkplain #unregister unregistered}. */
  synchronized void register(BackgroundTask task) {
    if (task.isWorker() ? closing : workersClosed) {
      throw new IllegalStateException("the client is closed");
    }
    running.add(task);
  }

  void unregister(BackgroundTask task) {
    running.remove(task);
  }

  /** A result or a report of progress; empty for nil. */
  <V> Optional<V> read(Response value, Type type) {
    return value.optional().map(present -> Codec.<V>of(mapper, type).read(present.bytes()));
  }

  OutcomeWatcher watcherOf(String queue) {
    return watchers.computeIfAbsent(queue, name -> new OutcomeWatcher(this, name));
  }
}
