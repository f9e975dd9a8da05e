package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * One publisher at pipeline 128, to random channels that each match one topic. Every subscriber
 * holds every topic, and reads all its messages before the next batch is sent.
 *
 * @param shape a topic, with {@code %d} for its number; a pattern if it has a star
 */
record Publishing(String name, String shape, int topics, int subscribers) implements Workload {
  private static final int PIPELINE = 128;
  private static final long RUN_NANOS = 2_000_000_000L;
  private static final String PAYLOAD = "x".repeat(64);

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Publication(byte[] command, int messageBytes) {}

  @Override
  public int warmUps() {
    return 1;
  }

  @Override
  public List<Figure> run(Server server) throws IOException {
    List<Publication> publications =
        IntStream.range(0, topics).mapToObj(this::publication).toList();
    List<Connection> listeners = new ArrayList<>();
    try (Connection publisher = server.connect()) {
      for (int i = 0; i < subscribers; i++) {
        listeners.add(subscribe(server));
      }
      return List.of(Figure.rate("delivered", publish(publisher, listeners, publications)));
    } finally {
      for (Connection listener : listeners) {
        listener.close();
      }
    }
  }

  private double publish(
      Connection publisher, List<Connection> listeners, List<Publication> publications)
      throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    long replyBytes = (":" + subscribers + "\r\n").length();
    long delivered = 0;
    long start = System.nanoTime();
    while (System.nanoTime() - start < RUN_NANOS) {
      long messageBytes = 0;
      for (int i = 0; i < PIPELINE; i++) {
        Publication publication = publications.get(random.nextInt(topics));
        publisher.send(publication.command());
        messageBytes += publication.messageBytes();
      }
      publisher.skip(replyBytes * PIPELINE);
      for (Connection listener : listeners) {
        listener.skip(messageBytes);
        delivered += PIPELINE;
      }
    }
    return delivered * 1e9 / (double) (System.nanoTime() - start);
  }

  private Connection subscribe(Server server) throws IOException {
    Connection listener = server.connect();
    for (int topic = 0; topic < topics; topic++) {
      listener.call(isPattern() ? "PSUBSCRIBE" : "SUBSCRIBE", shape.formatted(topic));
    }
    return listener;
  }

  private Publication publication(int number) {
    String topic = shape.formatted(number);
    String channel = topic.replace("*", "orders");
    byte[] message =
        isPattern()
            ? Connection.encode("pmessage", topic, channel, PAYLOAD)
            : Connection.encode("message", channel, PAYLOAD);
    return new Publication(Connection.encode("PUBLISH", channel, PAYLOAD), message.length);
  }

  private boolean isPattern() {
    return shape.contains("*");
  }
}
