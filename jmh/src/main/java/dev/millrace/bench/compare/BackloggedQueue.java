package dev.millrace.bench.compare;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import dev.millrace.client.NewJob;
import dev.millrace.client.Worker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;

/**
 * One queue that a producer fills, waiting for each batch to be durable, and a consumer then
 * drains. Each job has a random id of the producer's choice, and must come out whole and in order.
 */
interface BackloggedQueue {
  int BATCH = 500;

  /** As many as the Java client takes ahead by default. */
  int PREFETCH = 2000;

  void fill(NumberedPayloads payloads) throws IOException, InterruptedException, TimeoutException;

  void drain(NumberedPayloads payloads) throws IOException, TimeoutException;

  private static String newId() {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    return new UUID(random.nextLong(), random.nextLong()).toString();
  }

  /** Checks what a consumer gets. One thread at a time may call. */
  final class Arrivals {
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final NumberedPayloads payloads;
    private int count;

    Arrivals(NumberedPayloads payloads) {
      this.payloads = payloads;
    }

    /** Says whether this payload ends a batch. */
    boolean add(byte[] payload) {
      if (!payloads.matches(count, payload)) {
        ended.completeExceptionally(new IllegalStateException("job " + count + " is not next"));
      }
      return ++count % BATCH == 0 || count == payloads.count;
    }

    void endIfComplete() {
      if (count == payloads.count) {
        ended.complete(true);
      }
    }
  }

  /** Native jobs, through the Java client. */
  record OfMillrace(Server server) implements BackloggedQueue {
    @Override
    public void fill(NumberedPayloads payloads) {
      try (JobClient client = JobClient.connect(server.url())) {
        JobQueue<byte[]> queue = client.queue("backlog", byte[].class);
        for (int first = 0; first < payloads.count; first += BATCH) {
          List<NewJob<byte[]>> batch = new ArrayList<>(BATCH);
          for (int number = first; number < Math.min(first + BATCH, payloads.count); number++) {
            batch.add(new NewJob<>(payloads.get(number), JobOptions.defaults().id(newId())));
          }
          queue.addJobs(batch);
        }
      }
    }

    @Override
    public void drain(NumberedPayloads payloads) {
      Arrivals arrivals = new Arrivals(payloads);
      try (JobClient client = JobClient.connect(server.url());
          Worker<byte[]> unused =
              client
                  .queue("backlog", byte[].class)
                  .batchWorker(
                      BATCH,
                      jobs -> {
                        jobs.forEach(job -> arrivals.add(job.payload()));
                        arrivals.endIfComplete();
                      })
                  .start()) {
        arrivals.ended.join();
      }
    }
  }

  /** A quorum queue, with publisher confirms and one acknowledgement for each batch. */
  record OfRabbit(RabbitServer server) implements BackloggedQueue {
    private static final int PERSISTENT = 2;

    @Override
    public void fill(NumberedPayloads payloads)
        throws IOException, InterruptedException, TimeoutException {
      try (var connection = server.connect();
          Channel channel = connection.createChannel()) {
        channel.queueDeclare("backlog", true, false, false, Map.of("x-queue-type", "quorum"));
        channel.confirmSelect();
        for (int number = 0; number < payloads.count; number++) {
          AMQP.BasicProperties properties =
              new AMQP.BasicProperties.Builder()
                  .deliveryMode(PERSISTENT)
                  .messageId(newId())
                  .build();
          channel.basicPublish("", "backlog", properties, payloads.get(number));
          if ((number + 1) % BATCH == 0) {
            channel.waitForConfirmsOrDie();
          }
        }
        channel.waitForConfirmsOrDie();
      }
    }

    @Override
    public void drain(NumberedPayloads payloads) throws IOException, TimeoutException {
      Arrivals arrivals = new Arrivals(payloads);
      try (var connection = server.connect();
          Channel channel = connection.createChannel()) {
        channel.basicQos(PREFETCH);
        channel.basicConsume(
            "backlog",
            false,
            (tag, message) -> {
              if (arrivals.add(message.getBody())) {
                channel.basicAck(message.getEnvelope().getDeliveryTag(), true);
                arrivals.endIfComplete();
              }
            },
            tag ->
                arrivals.ended.completeExceptionally(
                    new IOException("the consumer was cancelled")));
        arrivals.ended.join();
      }
    }
  }
}
