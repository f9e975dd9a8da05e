package dev.millrace.bench.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.MessageProperties;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.client.Worker;
import io.lettuce.core.Consumer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.StreamMessage;
import io.lettuce.core.XGroupCreateArgs;
import io.lettuce.core.XReadArgs;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A queue as a service uses it. Many threads share one client, and each waits until its add is
 * durable. One worker takes the jobs and acknowledges them.
 */
abstract class AwaitedQueue implements AutoCloseable {
  private static final String NAME = "awaited";
  private static final int BATCH = 500;

  /** The jobs that the worker has been given. */
  final AtomicLong handled = new AtomicLong();

  /** Any thread may call. */
  abstract void add(byte[] payload) throws IOException;

  /** Whether the server has no job left that is waiting or unacknowledged, as far as it tells. */
  abstract boolean isDrained() throws IOException;

  @Override
  public abstract void close() throws IOException;

  /** Native jobs, through the Java client on its defaults. */
  static final class OfMillrace extends AwaitedQueue {
    private final JobClient client;
    private final JobQueue<byte[]> queue;

    @SuppressWarnings("unused") // The client closes it.
    private final Worker<byte[]> worker;

    OfMillrace(String url) {
      client = JobClient.connect(url);
      queue = client.queue(NAME, byte[].class);
      worker = queue.worker(job -> handled.incrementAndGet()).start();
    }

    @Override
    void add(byte[] payload) {
      queue.add(payload);
    }

    @Override
    boolean isDrained() {
      return queue.counts().entrySet().stream()
          .allMatch(count -> count.getKey() == JobState.COMPLETED || count.getValue() == 0);
    }

    @Override
    public void close() {
      client.close();
    }
  }

  /** A stream with a consumer group, through Lettuce. Acknowledgements ride with the next read. */
  static final class OfStreams extends AwaitedQueue {
    private static final byte[] KEY = NAME.getBytes(UTF_8);
    private static final long BLOCK_MILLIS = 200;

    private final RedisClient client;
    private final RedisAsyncCommands<byte[], byte[]> shared;
    private final CompletableFuture<Void> worker;
    private volatile boolean closing;

    OfStreams(Server server) {
      client = RedisClient.create(server.url());
      shared = client.connect(ByteArrayCodec.INSTANCE).async();
      shared
          .xgroupCreate(
              XReadArgs.StreamOffset.latest(KEY), KEY, XGroupCreateArgs.Builder.mkstream())
          .toCompletableFuture()
          .join();
      worker =
          CompletableFuture.runAsync(
              () -> work(server.product), task -> new Thread(task, "stream-worker").start());
    }

    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // isDrained shows a failure.
    private void work(Product product) {
      RedisAsyncCommands<byte[], byte[]> own = client.connect(ByteArrayCodec.INSTANCE).async();
      own.getStatefulConnection().setAutoFlushCommands(false);
      while (!closing) {
        var read =
            own.xreadgroup(
                Consumer.from(KEY, KEY),
                XReadArgs.Builder.count(BATCH).block(BLOCK_MILLIS),
                XReadArgs.StreamOffset.lastConsumed(KEY));
        own.getStatefulConnection().flushCommands();
        List<StreamMessage<byte[], byte[]>> entries = read.toCompletableFuture().join();
        String[] ids = entries.stream().map(StreamMessage::getId).toArray(String[]::new);
        handled.addAndGet(ids.length);
        if (ids.length > 0 && product == Product.REDIS) {
          own.xackdel(KEY, KEY, ids);
        } else if (ids.length > 0) {
          // Valkey has no XACKDEL.
          own.xack(KEY, KEY, ids);
          own.xdel(KEY, ids);
        }
      }
    }

    @Override
    void add(byte[] payload) {
      shared.xadd(KEY, KEY, payload).toCompletableFuture().join();
    }

    @Override
    boolean isDrained() {
      return shared.xlen(KEY).toCompletableFuture().join() == 0;
    }

    @Override
    public void close() {
      closing = true;
      worker.join();
      client.shutdown();
    }
  }

  /**
   * A quorum queue. The threads share a channel, so that one confirmation can cover many. The
   * worker acknowledges 100 messages at a time.
   */
  static final class OfRabbit extends AwaitedQueue {
    private static final int ACKNOWLEDGED_TOGETHER = 100;

    private final com.rabbitmq.client.Connection producing;
    private final com.rabbitmq.client.Connection consuming;
    private final Channel shared;
    private final ConcurrentSkipListMap<Long, CompletableFuture<Boolean>> unconfirmed =
        new ConcurrentSkipListMap<>();

    OfRabbit(RabbitServer server) throws IOException {
      producing = server.connect();
      shared = producing.createChannel();
      shared.queueDeclare(NAME, true, false, false, Map.of("x-queue-type", "quorum"));
      shared.confirmSelect();
      shared.addConfirmListener(
          (tag, withEarlier) -> confirm(tag, withEarlier, true),
          (tag, withEarlier) -> confirm(tag, withEarlier, false));
      consuming = server.connect();
      Channel own = consuming.createChannel();
      own.basicQos(BATCH);
      own.basicConsume(
          NAME,
          false,
          (tag, message) -> {
            if (handled.incrementAndGet() % ACKNOWLEDGED_TOGETHER == 0) {
              own.basicAck(message.getEnvelope().getDeliveryTag(), true);
            }
          },
          tag -> {});
    }

    private void confirm(long tag, boolean withEarlier, boolean stored) {
      var confirmed = unconfirmed.subMap(withEarlier ? 0 : tag, true, tag, true);
      confirmed.values().forEach(add -> add.complete(stored));
      confirmed.clear();
    }

    @Override
    void add(byte[] payload) throws IOException {
      CompletableFuture<Boolean> stored = new CompletableFuture<>();
      synchronized (shared) {
        unconfirmed.put(shared.getNextPublishSeqNo(), stored);
        shared.basicPublish("", NAME, MessageProperties.MINIMAL_PERSISTENT_BASIC, payload);
      }
      if (!stored.join()) {
        throw new IOException("RabbitMQ refused a message");
      }
    }

    @Override
    boolean isDrained() throws IOException {
      return shared.messageCount(NAME) == 0;
    }

    @Override
    public void close() throws IOException {
      consuming.close();
      producing.close();
    }
  }
}
